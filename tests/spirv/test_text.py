"""The assembler and the disassembler, against spirv-as and spirv-dis."""

import random
import struct
import subprocess
from array import array

import pytest
from outside import ROOT, program

import gloam
from gloam import spirv
from gloam.spirv.scanner import Scanner

SPELLINGS = r"""
; Version: 1.3
OpSourceExtension "a \"quoted\" \\ ; string (é)" ; A comment.
OpName %named "two words"  OpName %twin "two words" OpName %other "7"
%set = OpExtInstImport "GLSL.std.450"
%notes = OpExtInstImport "NonSemantic.Anything"
%int = OpTypeInt 32 1 %long = OpTypeInt 64 1 %byte = OpTypeInt 8 1 %ushort = OpTypeInt 16 0
%half = OpTypeFloat 16 %float = OpTypeFloat 32 %double = OpTypeFloat 64 %brain = OpTypeFloat 16 BFloat16KHR
%named = OpConstant %int -2147483648 %twin = OpConstant %int 0xFFFFFFFF %other = OpConstant %int 017
%a = OpConstant %long -9223372036854775808 %b = OpConstant %byte 0x80 %c = OpConstant %ushort 65535
%d = OpConstant %half 0.1 %e = OpConstant %half 0x1p+16 %f = OpConstant %half 6e-8 %g = OpConstant %brain 3.14159
%h = OpConstant %float -0.0 %i = OpConstant %float 0x1.8p+128 %j = OpConstant %float 0x1p-149
%k = OpConstant %float 1.00000005960464477539062500001 %l = OpConstant %float 1.000000059604644775390625
%m = OpConstant %double 1e-310 %n = OpConstant %float 3.4028235e38 %o = OpConstant %float .5
%p = OpSpecConstantOp %int CompositeExtract %named 1 2
%q = OpExtInst %float %set FClamp %h %h %h
%r = OpExtInst %float %notes 12 %h %h
%s = OpLoad %float %12 Volatile|Aligned|MakePointerVisible 4 %named
OpSwitch %a %12 -1 %13 0x100000000 %14
%t = OpConstant !1 7
!0x00020011 1
OpUnknown(17, 2) 5
"""
LISTINGS = [[], ["raw-id"], ["no-header", "no-indent"], ["comment", "offsets"], ["nested-indent", "reorder-blocks"]]


def peer(name, data, *flags):
    return subprocess.run([program(name), *flags, "-", "-o", "-"], input=data, capture_output=True, check=True).stdout


def without_generator(binary):
    return binary[:8] + binary[12:]


def keywords(flags):
    return {flag.removeprefix("no-").replace("-", "_"): not flag.startswith("no-") for flag in flags}


@pytest.mark.parametrize("preserve", [False, True])
def test_every_spelling_assembles_alike(preserve):
    theirs = peer("spirv-as", SPELLINGS.encode(), *["--preserve-numeric-ids"] * preserve)
    assert without_generator(spirv.assemble(SPELLINGS, preserve_numeric_ids=preserve)) == without_generator(theirs)


@pytest.mark.parametrize("flags", LISTINGS, ids=" ".join)
def test_listings_are_alike(flags):
    compiled = gloam.load(ROOT / "examples/prefix_sum.wgsl").to_spirv(debug=True)
    for binary in [compiled, spirv.assemble(SPELLINGS.partition("%t =")[0])]:
        theirs = peer("spirv-dis", binary, *[f"--{flag}" for flag in flags]).decode()
        assert spirv.disassemble(binary, **keywords(flags)) == theirs


@pytest.mark.parametrize("type", ["16", "32", "64", "16 BFloat16KHR", "8 Float8E4M3EXT", "8 Float8E5M2EXT"])
def test_any_float_survives_a_round_trip(type):
    rng, width = random.Random(1), int(type.split()[0])
    patterns = (
        range(256) if width == 8 else [rng.getrandbits(width) >> rng.choice([0, 0, width // 2]) for _ in range(500)]
    )
    words = [f"!{bits & 0xFFFFFFFF}" + f" !{bits >> 32}" * (width == 64) for bits in patterns]
    binary = spirv.assemble(
        f"%t = OpTypeFloat {type}\n" + "\n".join(f"%c{n} = OpConstant %t {w}" for n, w in enumerate(words))
    )
    text = spirv.disassemble(binary, raw_id=True)
    assert text == peer("spirv-dis", binary, "--raw-id").decode()
    assert spirv.assemble(text) == binary


@pytest.mark.parametrize("width", [16, 32, 64])
def test_decimals_round_alike(width):
    rng = random.Random(2)
    numbers = [
        f"{rng.uniform(-9, 9):.{rng.randrange(12)}f}{rng.choice(['', f'e{rng.randrange(-9, 4)}'])}" for _ in range(1000)
    ]
    text = f"%t = OpTypeFloat {width}\n" + "\n".join(f"%c{n} = OpConstant %t {each}" for n, each in enumerate(numbers))
    assert without_generator(spirv.assemble(text)) == without_generator(peer("spirv-as", text.encode()))


def test_either_byte_order_is_read():
    binary = gloam.load(ROOT / "examples/blur.wgsl").to_spirv(debug=True)
    swapped = array("I", binary)
    swapped.byteswap()
    assert spirv.disassemble(swapped.tobytes()) == spirv.disassemble(binary)
    assert spirv.validate(swapped.tobytes(), "vulkan1.1") == []


def test_text_may_have_a_byte_order_mark_and_windows_line_ends():
    assert spirv.assemble(b"\xef\xbb\xbf" + SPELLINGS.replace("\n", "\r\n").encode()) == spirv.assemble(SPELLINGS)


def test_utf16_is_named_as_the_cause():
    with pytest.raises(gloam.ShaderError, match="not UTF-8") as raised:
        spirv.assemble(SPELLINGS.encode("utf-16"))
    assert len(raised.value.diagnostics) == 1


def test_strings_that_are_not_utf8_survive():
    binary = spirv.assemble(b'OpSourceExtension "\xff\xfe"')
    assert spirv.assemble(spirv.disassemble(binary)) == binary


def test_unknown_opcodes_can_be_kept():
    binary = spirv.assemble("OpNop") + struct.pack("<3I", 3 << 16 | 65000, 7, 8)
    with pytest.raises(gloam.ShaderError, match="opcode 65000 at byte 24"):
        spirv.disassemble(binary)
    assert spirv.assemble(spirv.disassemble(binary, handle_unknown_opcodes=True)) == binary


def test_damaged_text_gets_errors_and_nothing_worse():
    rng, refused = random.Random(3), 0
    for _ in range(300):
        at = rng.randrange(len(SPELLINGS))
        text = (
            SPELLINGS[:at]
            + rng.choice(['"', "\\", "=", "%", "!", "(", "\0", "", "9" * 5000])
            + SPELLINGS[at + rng.randrange(9) :]
        )
        try:
            spirv.assemble(text[: rng.choice([at + 1, None])], preserve_numeric_ids=rng.random() < 0.5)
        except gloam.ShaderError:
            refused += 1
    assert refused > 150


def test_ids_with_the_same_hash_stay_apart():
    """A Thue-Morse word and its complement collide under any polynomial hash that wraps at a power of two."""
    first, second = ("".join(pair[n.bit_count() % 2] for n in range(2048)) for pair in ("ab", "ba"))
    assert Scanner(first.encode()).token.key == Scanner(second.encode()).token.key
    binary = spirv.assemble(f"OpBranch %{first} OpBranch %{second} OpBranch %{first}")
    assert array("I", binary)[6::2].tolist() == [1, 2, 1]
