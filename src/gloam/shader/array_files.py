"""Arrays in numpy's `.npy` files."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gloam.shader.files import file_errors, write_outputs
from gloam.source.diagnostic import refusal


def read_array(path: str, help: str = "") -> NDArray[Any]:
    with file_errors("read", path), open(path, "rb") as file:
        try:
            array: NDArray[Any] = np.lib.format.read_array(file)
        except (ValueError, MemoryError, SyntaxError) as error:
            raise refusal(path, "file", f"this is not an array that numpy saved: {error}", help) from None
    return array


def write_arrays(arrays: Mapping[str, NDArray[Any]]) -> None:
    """All of them, or none."""
    files = {path: io.BytesIO() for path in arrays}
    for path, file in files.items():
        np.save(file, arrays[path])
    write_outputs({path: file.getvalue() for path, file in files.items()})
