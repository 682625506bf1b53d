"""What to say of a name that is unknown here, but that means something in another place."""

from typing import Final

from gloam.front.fx.tokens import Symbol

GLSL_NAMES: Final = {
    "mix": "lerp",
    "fract": "frac",
    "inversesqrt": "rsqrt",
    "dFdx": "ddx",
    "dFdy": "ddy",
    **{f"vec{size}": f"float{size}" for size in "234"},
    **{f"ivec{size}": f"int{size}" for size in "234"},
    **{f"mat{size}": f"float{size}x{size}" for size in "234"},
}
IN_RESHADE_FXH: Final = "ReShade PostProcessVS BUFFER_PIXEL_SIZE BUFFER_SCREEN_SIZE BUFFER_ASPECT_RATIO"
HINTS: Final = {
    **{glsl: f"FX calls it `{name}`" for glsl, name in GLSL_NAMES.items()},
    **dict.fromkeys(IN_RESHADE_FXH.split(), "it is in `ReShade.fxh`"),
    "mod": "GLSL's is `x - y * floor(x / y)`, which differs from `fmod` for negative numbers",
}


def elsewhere(symbol: Symbol) -> str:
    """A label for a name of another namespace, of a header or of GLSL. It is empty for any other."""
    return f"did you mean `{symbol.globals[-1].name}`?" if symbol.globals else HINTS.get(symbol.text, "")
