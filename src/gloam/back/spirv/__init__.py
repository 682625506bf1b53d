"""SPIR-V for Vulkan. `writer.write_spirv` is the way in."""
