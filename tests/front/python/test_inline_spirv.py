import math

import numpy as np
import pytest
from execution import require_device
from front.python.kernels import check_on_all_targets, mapped
from spirv_checks import compile_checked

from gloam import lang as gl
from gloam import spirv

WORD = 1 << 32
INTEGERS = [0, 1, 7, -9, 2**31 - 1, -(2**31)]


def signed(number):
    return (number + WORD // 2) % WORD - WORD // 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IAdd", lambda x: x - 5),
        ("SDiv", lambda x: math.trunc(x / -5)),
        ("UDiv", lambda x: x % WORD // (WORD - 5)),
        ("SRem", lambda x: int(math.fmod(x, -5))),
        ("SMod", lambda x: x % -5),
        ("BitwiseXor", lambda x: x ^ -5),
        ("ExtInst %glsl UMin", lambda x: min(x % WORD, WORD - 5)),
        ("ExtInst %glsl SMax", lambda x: max(x, -5)),
    ],
)
def test_the_instruction_decides_the_sign(name, expected, device):
    opcode, _, rest = name.partition(" ")
    text = f'%glsl = OpExtInstImport "GLSL.std.450"\n{{y}} = Op{opcode} _ {rest} {{x}} {{other}}'
    assert mapped(lambda x: gl.asm(text, x=x, other=-5, y=gl.i32), INTEGERS, device=device) == [
        signed(expected(x)) for x in INTEGERS
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SMulExtended", lambda x: x * -77777 >> 32),
        ("UMulExtended", lambda x: x % WORD * (WORD - 77777) >> 32),
        ("IAddCarry", lambda x: x % WORD + WORD - 77777 >> 32),
        ("ISubBorrow", lambda x: int(x % WORD < WORD - 77777)),
    ],
)
def test_wide_products_and_carries(name, expected, device):
    text = f"%both = Op{name} _ {{x}} {{other}}\n{{y}} = OpCompositeExtract _ %both 1"
    assert mapped(lambda x: gl.asm(text, x=x, other=-77777, y=gl.i32), INTEGERS, device=device) == [
        signed(expected(x)) for x in INTEGERS
    ]


def test_operands_in_out_and_in_out(device):
    def function(x):
        count = 10
        low, is_less = gl.asm(
            """
            {count} = OpIAdd typeof{count} {count} {x}
            {count} = OpIMul _ {count} %two         ; a forward reference
            %two    = OpConstant typeof{x} 2
            %low    = OpBitwiseAnd _ {count} {mask}
            OpStore {low} %low
            {less}  = OpSLessThan _ {x} %two
            """,
            count=count,
            x=x,
            mask=7,
            low=gl.i32,
            less=gl.bool,
        )
        return count * 100 + low * 10 + is_less

    assert mapped(function, [1, 5], device=device) == [2261, 3060]


def test_types_are_interned_and_pointers_inferred(device):
    @gl.compute
    def kernel(out: gl.Array[gl.vec2f], x: gl.f32):
        tile = gl.shared(gl.f32, 2)
        pair = gl.asm(
            """
            %float   = OpTypeFloat 32
            %uint    = OpTypeInt 32 0
            %one     = OpConstant %uint 1
            %two     = OpConstant %uint 2
            %half    = OpConstant %float 0.5
            %array   = OpTypeArray %float %two
            %struct  = OpTypeStruct %array %uint
            %pointer = OpTypePointer Generic %float
            %local   = OpVariable %pointer Function %half
            %shared  = OpAccessChain %pointer {tile} %one
            OpCopyMemory %shared %local
            %stored  = OpAccessChain %pointer {out} %one %one
            OpStore %stored {x}
            %old     = OpLoad typeof*{element} {element}
            %items   = OpCompositeConstruct %array %old {x}
            %whole   = OpCompositeConstruct %struct %items %two
            {pair}   = OpCompositeExtract _ %whole 0
            """,
            tile=tile,
            out=out,
            element=out[0].x,
            x=x,
            pair=gl.FixedArray[gl.f32, 2],
        )
        out[0] = gl.vec2f(pair[0] + pair[1], tile[1])

    out = np.ones((2, 2), np.float32)
    kernel.launch(out, 3, threads=1, device=device)
    assert out.tolist() == [[4, 0.5], [1, 3]]
    check_on_all_targets(kernel.shader)


def collatz_steps(x):
    return gl.asm(
        """
        %zero  = OpConstant typeof{x} 0
        %one   = OpConstant typeof{x} 1
        %three = OpConstant typeof{x} 3
        %start = OpLabel
                 OpBranch %head
        %head  = OpLabel
        %n     = OpPhi _ {x} %start %next %again
        %steps = OpPhi _ %zero %start %more %again
        %done  = OpIEqual _ %n %one
                 OpLoopMerge %end %again None
                 OpBranchConditional %done %end %body
        %body  = OpLabel
        %bit   = OpBitwiseAnd _ %n %one
                 OpSelectionMerge %join None
                 OpSwitch %bit %odd 0 %even
        %even  = OpLabel
        %half  = OpShiftRightLogical _ %n %one
                 OpBranch %join
        %odd   = OpLabel
        %times = OpIMul _ %n %three
        %plus  = OpIAdd _ %times %one
                 OpBranch %join
        %join  = OpLabel
        %next  = OpPhi _ %half %even %plus %odd
                 OpBranch %again
        %again = OpLabel
        %more  = OpIAdd _ %steps %one
                 OpBranch %head
        %end   = OpLabel
        {result} = OpCopyObject _ %steps
        """,
        x=x,
        result=gl.i32,
    )


def test_labels_and_branches(device):
    assert mapped(collatz_steps, [1, 2, 6, 27], device=device) == [0, 1, 8, 111]


def test_blocks_that_do_not_return(device):
    def early(x) -> int:
        gl.asm(
            """
            %negative = OpSLessThan _ {x} {zero}
            OpSelectionMerge %on None
            OpBranchConditional %negative %leave %on
            %leave = OpLabel
            OpReturnValue {zero}
            %on = OpLabel
            """,
            x=x,
            zero=0,
        )
        gl.asm("OpReturnValue {y}", y=x * 2)

    @gl.fragment
    def shade(alpha: gl.f32) -> gl.vec4f:
        slope = gl.asm("{slope} = OpDPdxFine _ {alpha}", alpha=1.0, slope=gl.f32)
        if alpha < 0.5:
            gl.asm("OpKill")
        return gl.vec4f(slope)

    assert mapped(early, [-4, 4], device=device) == [0, 8]
    compile_checked(shade.shader)


def test_atomics_barriers_and_subgroups_are_lifted(device):
    @gl.compute(workgroup_size=4)
    def kernel(out: gl.Array[gl.u32]):
        gl.asm(
            """
            %sum = OpGroupNonUniformIAdd typeof*{total} {subgroup} Reduce {lane}
            OpControlBarrier {workgroup} {workgroup} {semantics}
            %old = OpAtomicIAdd _ {total} {device} {relaxed} %sum
            """,
            total=out[0],
            lane=gl.u32(gl.local_index()),
            device=1,
            workgroup=2,
            subgroup=3,
            relaxed=0,
            semantics=0x108,
        )

    out = np.zeros(1, np.uint32)
    kernel.launch(out, workgroups=2, device=device)
    assert out[0] == 48


def test_what_the_ir_lacks_stays_raw():
    require_device("vulkan")

    @gl.compute
    def kernel(out: gl.Array[gl.f32], picture: gl.Texture2D[gl.f32], sampler: gl.Sampler, v: gl.vec2f):
        inverse, texel = gl.asm(
            """
            OpCapability ShaderClockKHR
            OpExtension "SPV_KHR_shader_clock"
            OpDecorate %square NoContraction
            %glsl     = OpExtInstImport "GLSL.std.450"
            %time     = OpReadClockKHR typeof{time} {subgroup}
            %square   = OpFMul _ {v} {v}
            %outer    = OpOuterProduct typeof{inverse} %square {v}
            %sum      = OpCompositeInsert _ {v} %outer 1
            {inverse} = OpExtInst _ %glsl MatrixInverse %sum
            %both     = OpSampledImage _ {picture} {sampler}
            {texel}   = OpImageSampleProjExplicitLod _ %both {place} Lod {level}
            """,
            v=v,
            time=gl.vec2u,
            subgroup=3,
            inverse=gl.mat2x2f,
            texel=gl.vec4f,
            picture=picture,
            sampler=sampler,
            place=gl.vec3f(3, 1, 4),
            level=0.0,
        )
        out[0], out[1] = inverse[0].x, texel.r

    out = np.zeros(2, np.float32)
    kernel.launch(out, np.arange(16, dtype=np.float32).reshape(2, 2, 4), {}, (1, 2), threads=1, device="vulkan")
    assert out.tolist() == [-1, 4]
    text = spirv.disassemble(compile_checked(kernel.shader))
    assert "NoContraction" in text and "OpReadClockKHR" in text and text.count("OpExtInstImport") == 1
