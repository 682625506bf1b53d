"""The ways in which the walk over a function is cut short."""

from typing import Final

from mypy_extensions import mypyc_attr

from gloam.source.files import NOWHERE
from gloam.source.limits import MAX_PYTHON_DEPTH

OWN_METHODS: Final = "a struct's special methods serve only operators that are written out, so call the method by name"


@mypyc_attr(native_class=False)
class Fault(Exception):
    """The source is wrong. Without a `span`, the place is whatever was being translated."""

    def __init__(self, code: str, message: str, help: str = "", span: int = NOWHERE) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.help = help
        self.span = span


@mypyc_attr(native_class=False)
class Reported(Exception):
    """This statement depends on one whose error has been reported, or on a hint that is yet to be applied."""


@mypyc_attr(native_class=False)
class Diverged(Exception):
    """Inline SPIR-V never came back, so the rest of the statement does not run."""


@mypyc_attr(native_class=False)
class RetryCall(Exception):
    """The function turns out to change an argument, which must then be passed by reference."""


@mypyc_attr(native_class=False)
class RetryKernel(Exception):
    """The entry point has a new hint about its memory or its barriers."""


def unsupported(what: str, instead: str) -> Fault:
    return Fault("unsupported", f"a shader cannot {what}", instead)


def chosen_array() -> Fault:
    instead = (
        "index one array of twice the size, as in `both[step % 2, i]`, or write an `if` with a branch for each; "
        "`list(...)` copies one of a fixed size"
    )
    return unsupported("choose at run time which `gl.shared` array or `gl.Array` a name or a value stands for", instead)


def replaced_object(what: str) -> Fault:
    message = f"{what} refers to a list or a struct, or to a part of one, that may have been replaced since"
    return Fault("changed-copy", message, "take a copy first, with `copy.deepcopy(...)`, or index it anew afterwards")


def too_deep() -> Fault:
    return Fault("limit", f"expressions and blocks can be nested at most {MAX_PYTHON_DEPTH} deep")


def growing_list() -> Fault:
    instead = "make it at its full size, as in `items = [0.0] * 8`, and count the entries in use"
    return Fault("growing-list", "a list cannot grow or shrink in a shader", instead)
