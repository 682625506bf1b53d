"""GLSL for Vulkan, OpenGL and OpenGL ES."""
