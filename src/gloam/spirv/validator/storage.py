"""Sets of storage classes."""

from typing import Final

from mypy_extensions import i64

from gloam.spirv import grammar
from gloam.spirv.grammar import either

CORE_CLASSES: Final = 32  # Extensions number theirs in the thousands.


def storage_name(storage: int) -> str:
    return grammar.name_of("StorageClass", storage)


class StorageClasses:
    """Every pointer is tested against several of these, so the core classes are kept as a mask too."""

    def __init__(self, names: str) -> None:
        self.members = grammar.values("StorageClass", names)
        self.mask: i64 = sum([1 << storage for storage in self.members if storage < CORE_CLASSES])

    def __contains__(self, storage: i64) -> bool:
        return self.mask >> storage & 1 != 0 if 0 <= storage < CORE_CLASSES else storage in self.members

    def describe(self) -> str:
        return either([storage_name(storage) for storage in sorted(self.members)])


PRIVATE: Final = StorageClasses("Function Private")
DESCRIBED: Final = StorageClasses("Uniform UniformConstant StorageBuffer")  # Reached through a descriptor.
BUFFERS: Final = StorageClasses("StorageBuffer PhysicalStorageBuffer Uniform PushConstant")  # Always laid out.
