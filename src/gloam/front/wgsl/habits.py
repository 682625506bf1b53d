"""What to tell people who write a word or a symbol of another shading language."""

from typing import Final

_RENAMED: Final = {
    "f32": "float",
    "i32": "int",
    "u32": "uint",
    "f16": "half",
    "mix": "lerp",
    "fract": "frac",
    "inverseSqrt": "rsqrt inversesqrt",
    "dpdx": "ddx dFdx",
    "dpdy": "ddy dFdy",
    "textureSample": "texture texture2D tex2D",
    "textureLoad": "texelFetch imageLoad",
    "textureStore": "imageStore",
    "textureDimensions": "textureSize",
    "workgroupBarrier": "barrier GroupMemoryBarrierWithGroupSync",
    "@builtin(position)": "gl_Position gl_FragCoord",
    "@builtin(global_invocation_id)": "gl_GlobalInvocationID",
    **{f"vec{n}f": f"float{n}" for n in "234"},
    **{f"vec{n}i": f"int{n} ivec{n}" for n in "234"},
    **{f"vec{n}u": f"uint{n} uvec{n}" for n in "234"},
    **{f"mat{n}x{n}f": f"mat{n} float{n}x{n}" for n in "234"},
}
HABITS: Final = {
    **{word: f"WGSL calls it `{name}`" for name, words in _RENAMED.items() for word in words.split()},
    "mod": "GLSL's `mod(x, y)` is `x - y * floor(x / y)`; `x % y` keeps the sign of x",
    "fmod": "write `x % y`",
    "mul": "write `a * b`",
    "inverse": "WGSL has no matrix inverse; compute it on the host",
    "?": "WGSL has no `?:`; write `select(if_false, if_true, condition)`",
    "#": "WGSL has no preprocessor; run yours before Gloam",
    '"': "WGSL has no strings",
    "++": "`++` is a statement of its own, written after the variable",
}
