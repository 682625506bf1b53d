"""The `wgpu` device: our WGSL, given to wgpu-py."""
