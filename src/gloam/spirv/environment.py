"""Versions of SPIR-V, and the target environments that take them. A version is held as a header holds it."""

from typing import Final

V1_0: Final = 0x10000
V1_3: Final = 0x10300
V1_4: Final = 0x10400
V1_5: Final = 0x10500
V1_6: Final = 0x10600
NEVER: Final = 0xFFFFFFFF


def parse_version(text: str) -> int:
    return int(text[0]) << 16 | int(text[2]) << 8


def version_name(version: int) -> str:
    return f"{version >> 16 & 0xFF}.{version >> 8 & 0xFF}"


class Environment:
    """`version` is the newest SPIR-V that it takes, and `vulkan` the version of Vulkan that it is, or 0."""

    def __init__(self, name: str, version: str) -> None:
        self.name = name
        self.version = parse_version(version)
        self.vulkan = parse_version(name.removeprefix("vulkan")) if name.startswith("vulkan") else 0


NAMES_BY_VERSION: Final = {
    "1.0": """spv1.0 vulkan1.0 opengl4.0 opengl4.1 opengl4.2 opengl4.3 opengl4.5
              opencl1.2 opencl1.2embedded opencl2.0 opencl2.0embedded opencl2.1 opencl2.1embedded""",
    "1.1": "spv1.1",
    "1.2": "spv1.2 opencl2.2 opencl2.2embedded",
    "1.3": "spv1.3 vulkan1.1",
    "1.4": "spv1.4 vulkan1.1spv1.4",
    "1.5": "spv1.5 vulkan1.2",
    "1.6": "spv1.6 vulkan1.3 vulkan1.4",
}
ENVIRONMENTS: Final = {
    name: Environment(name, version) for version, names in NAMES_BY_VERSION.items() for name in names.split()
}
DEFAULT: Final = "spv1.6"


def environment_named(name: str) -> Environment:
    if name not in ENVIRONMENTS:
        raise ValueError(f"unknown target environment {name!r}: choose from {', '.join(sorted(ENVIRONMENTS))}")
    return ENVIRONMENTS[name]
