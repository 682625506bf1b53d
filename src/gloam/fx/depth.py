"""Depth pictures, and the depth buffer that `ReShade.fxh` expects."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gloam.fx.notices import AnyPath
from gloam.source.diagnostic import refusal

DepthKind = Literal["linear", "inverse", "raw"]
KINDS: tuple[DepthKind, ...] = ("linear", "inverse", "raw")
FAR_PLANE = "RESHADE_DEPTH_LINEARIZATION_FAR_PLANE"
# Packs bring headers of their own, whose defaults differ, so these are always given.
CONVENTION = {
    "RESHADE_DEPTH_INPUT_IS_REVERSED": 1,
    "RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN": 0,
    "RESHADE_DEPTH_INPUT_IS_LOGARITHMIC": 0,
}


class DepthFormat:
    """How depth gets from a picture to the effects. `definitions` are those for all of them."""

    def __init__(self, kind: DepthKind, definitions: Mapping[str, object], where: AnyPath) -> None:
        self.kind = kind
        given = definitions.get(FAR_PLANE, 1000.0)
        try:
            self.far_plane = 1.0 if kind == "raw" else float(str(given).rstrip("fF"))
        except ValueError:
            self.far_plane = 0.0
        if not 0 < self.far_plane < 1e30:
            raise refusal(where, "depth", f"`{FAR_PLANE}` must be a positive number, not `{given}`")

    def macros(self, definitions: Mapping[str, object]) -> dict[str, object]:
        """A preset's account of its game's depth buffer is true only of a raw one, so it is otherwise replaced."""
        if self.kind == "raw":
            return dict(definitions)
        is_about_game = ("RESHADE_DEPTH_INPUT_", "RESHADE_DEPTH_MULTIPLIER", FAR_PLANE)
        kept = {name: value for name, value in definitions.items() if not name.startswith(is_about_game)}
        return kept | CONVENTION | {FAR_PLANE: self.far_plane}

    def buffer(self, shades: NDArray[Any]) -> NDArray[np.float32]:
        """For shades from 0 to 1: what `GetLinearizedDepth` turns back into their distances."""
        if self.kind == "raw":
            return shades.astype(np.float32)
        distance = 1 - shades.astype(np.float64) if self.kind == "inverse" else shades.astype(np.float64)
        return ((1 - distance) / (1 + distance * (self.far_plane - 1))).astype(np.float32)
