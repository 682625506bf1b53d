"""Writes the targets of each pass to a folder."""

import re
from pathlib import Path

import numpy as np

from gloam.fx.arrays import Array
from gloam.fx.pictures import Picture, write_picture
from gloam.fx.renderer import Renderer
from gloam.fx.steps import Step
from gloam.shader.array_files import write_arrays
from gloam.shader.files import make_folder


class Dump:
    """A target is a PNG of its colour, and one of its alpha if that varies. Past 8 bits, an array has it exactly."""

    def __init__(self, folder: Path, renderer: Renderer) -> None:
        self.folder = folder
        self.renderer = renderer
        self.count = 0

    def after(self, step: Step) -> None:
        make_folder(self.folder)
        self.count += 1
        for surface in dict.fromkeys(step.writes):
            stem = str(self.folder / re.sub(r"[^\w-]+", "_", f"{self.count:03}-{step.label}-{surface.name}")[:200])
            planes = self.renderer.channels(surface)
            channels = np.moveaxis(planes.reshape(len(planes), -1, planes.shape[-1]), 0, 2)  # Slices go downwards.
            _write_shades(
                f"{stem}.png", np.dstack([channels, 0 * channels])[..., :3] if len(planes) == 2 else channels[..., :3]
            )
            if len(planes) == 4 and np.ptp(np.nan_to_num(channels[..., 3])):
                _write_shades(f"{stem}-alpha.png", channels[..., 3:])
            if surface.layout.format.bits[0] != 8:
                write_arrays({f"{stem}.npy": channels})


def _write_shades(path: str, channels: Array) -> None:
    shades = channels / max(channels.max(), 1) if channels.dtype.kind != "f" else np.nan_to_num(channels)
    colours = np.broadcast_to(np.rint(shades.clip(0, 1) * 255).astype(np.uint8), (*channels.shape[:2], 3))
    write_picture(path, Picture([colours]))
