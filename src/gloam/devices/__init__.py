"""Runs shaders. `protocol` says what every device does, and `choice` opens one."""
