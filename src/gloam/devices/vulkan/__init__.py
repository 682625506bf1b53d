"""The `vulkan` device: our SPIR-V, given to the driver as it is."""
