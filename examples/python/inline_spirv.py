"""Inline SPIR-V: a wide product, which runs anywhere, and an atomic sum of floats, which only Vulkan has."""

import numpy as np

from gloam import lang as gl


@gl.function
def wide_product(a: gl.u32, b: gl.u32) -> gl.vec2u:
    return gl.asm(
        """
        %pair = OpTypeStruct typeof{a} typeof{a}
        %both = OpUMulExtended %pair {a} {b}
        %low  = OpCompositeExtract _ %both 0
        %high = OpCompositeExtract _ %both 1
        {result} = OpCompositeConstruct typeof{result} %low %high
        """,
        a=a,
        b=b,
        result=gl.vec2u,
    )


@gl.compute
def squares(numbers: gl.Array[gl.u32], results: gl.Array[gl.vec2u]) -> None:
    i = gl.global_id().x
    results[i] = wide_product(numbers[i], numbers[i])


@gl.compute
def add_up(numbers: gl.Array[gl.f32], total: gl.Array[gl.f32]) -> None:
    gl.asm(
        """
        OpCapability AtomicFloat32AddEXT
        OpExtension "SPV_EXT_shader_atomic_float_add"
        %uint    = OpTypeInt 32 0
        %device  = OpConstant %uint 1
        %relaxed = OpConstant %uint 0
        %before  = OpAtomicFAddEXT typeof*{sum} {sum} %device %relaxed {number}
        """,
        sum=total[0],
        number=numbers[gl.global_id().x],
    )


if __name__ == "__main__":
    print(wide_product(0xFFFFFFFF, 16))
    total = np.zeros(1, np.float32)
    add_up.launch(np.full(100, 0.5, np.float32), total, threads=100, device="vulkan")
    print(total)
