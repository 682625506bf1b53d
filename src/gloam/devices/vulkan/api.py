"""Calls Vulkan with plain Python values, through the declarations of the `vulkan` package.

A structure is a dict, whose `sType` is filled in, and an array is a list, which also sets the count before it.
The package's own wrappers free the arrays of a nested structure too early; these live until the call returns.
"""

import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

from gloam.devices.protocol import DeviceError

DRIVER_HELP = (
    "install your GPU's Vulkan driver (MoltenVK on macOS), or software Vulkan: "
    "`apt install mesa-vulkan-drivers`, or `conda install -c conda-forge mesa-lavapipe libvulkan-loader`"
)

try:
    import vulkan
except OSError:
    raise DeviceError("vulkan", "the Vulkan loader is not installed", DRIVER_HELP) from None

Handle = Any
Fields = dict[str, Any]
ffi: Any = vulkan.ffi


class _Constants:
    """`VK.FILTER_LINEAR` is VK_FILTER_LINEAR, and so is `VK("FILTER", "linear")`."""

    def __getattr__(self, name: str) -> int:
        value: int = getattr(vulkan.lib, f"VK_{name}")
        setattr(self, name, value)
        return value

    def __call__(self, *words: str) -> int:
        value: int = getattr(self, "_".join(words).upper().replace("-", "_"))
        return value


VK = _Constants()


def call(name: str, *arguments: object) -> int:
    """Gives the status of a function that has one, unless that is an error."""
    function, parameters = _function(name)
    alive: list[object] = []
    status: int | None = function(*[_to_c(*pair, alive) for pair in zip(parameters, arguments, strict=True)])
    if status is not None and status < 0:
        failure = vulkan.exception_codes.get(status)
        raise DeviceError("vulkan", f"vk{name} failed with {failure.__name__ if failure else status}")
    return status or 0


def get(name: str, *arguments: object) -> Any:
    """Calls a function that gives its result through its last parameter."""
    result = ffi.new(_function(name)[1][-1])
    call(name, *arguments, result)
    return result[0]


def get_all(name: str, *arguments: object) -> Any:
    """Calls a function that gives a count and an array through its last two parameters."""
    count = ffi.new("uint32_t *")
    call(name, *arguments, count, None)
    results = ffi.new(ffi.getctype(_function(name)[1][-1].item, "[]"), count[0])
    call(name, *arguments, count, results)
    return results


def structure(name: str, **fields: object) -> Any:
    """A structure of numbers for a `pNext` chain. It must be kept for as long as the chain is used."""
    pointer = ffi.typeof(f"Vk{name} *")
    return ffi.new(pointer, _to_c(pointer.item, fields, []))


def text(characters: Any) -> str:
    return str(ffi.string(characters).decode(errors="replace"))


@cache
def _function(name: str) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    function = getattr(vulkan.lib, f"vk{name}")
    return function, ffi.typeof(function).args


@cache
def _members(type: Any) -> tuple[Fields, dict[str, tuple[Any, str]]]:
    """A structure's defaults, and for each member its type and the count that comes before it."""
    members = {}
    count = ""
    for name, field in type.fields:
        members[name] = field.type, count
        count = name if name.endswith("Count") else count if name.startswith("p") else ""
    tagged = "sType" in members
    return {"sType": getattr(vulkan, type.cname.removeprefix("struct "))().sType} if tagged else {}, members


def _to_c(type: Any, value: Any, alive: list[object]) -> Any:
    if type.kind == "pointer":
        if value is None:
            return ffi.NULL
        if isinstance(value, (dict, list)):
            items = [_to_c(type.item, item, alive) for item in (value if isinstance(value, list) else [value])]
            alive.append(ffi.new(ffi.getctype(type.item, "[]"), items))
        elif isinstance(value, (str, bytes)):
            alive.append(ffi.new("char[]", value.encode() if isinstance(value, str) else value))
        else:
            return value
        return ffi.cast(type, alive[-1])
    if isinstance(value, dict):
        defaults, members = _members(type)
        converted = dict(defaults)
        for name, item in value.items():
            member, count = members[name]
            converted[name] = _to_c(member, item, alive)
            if count and member.kind == "pointer" and isinstance(item, list):
                converted[count] = len(item)
        return converted
    return value


class Owner:
    """Makes Vulkan objects that are destroyed, the last first, when it is collected."""

    def __init__(self, device: Handle) -> None:
        self.device = device
        self._made: list[tuple[str, Handle]] = []
        weakref.finalize(self, _destroy, device, self._made).atexit = False

    def create(self, kind: str, **fields: object) -> Handle:
        return self._keep(f"Destroy{kind}", get(f"Create{kind}", self.device, fields, None))

    def create_pipeline(self, kind: str, **fields: object) -> Handle:
        return self._keep("DestroyPipeline", get(f"Create{kind}Pipelines", self.device, None, 1, fields, None))

    def allocate(self, size: int, memory_type: int) -> Handle:
        fields = {"allocationSize": size, "memoryTypeIndex": memory_type}
        return self._keep("FreeMemory", get("AllocateMemory", self.device, fields, None))

    def _keep(self, destructor: str, handle: Handle) -> Handle:
        self._made.append((destructor, handle))
        return handle


def _destroy(device: Handle, made: list[tuple[str, Handle]]) -> None:
    for destructor, handle in reversed(made):
        call(destructor, device, handle, None)
