"""What the validator says, on the parts of shaders in errors.txt and in the explanations."""

import re
import subprocess
from pathlib import Path

import pytest
from outside import ROOT, program

from gloam import spirv
from gloam.spirv import op
from gloam.spirv.validator import instructions

CASES = Path(__file__).with_name("errors.txt").read_text(encoding="utf-8").split("\n== ")[1:]
EXPLANATIONS = (ROOT / "src/gloam/explanations/spirv.md").read_text(encoding="utf-8").split("\n## ")[1:]
SHADER = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %float = OpTypeFloat 32
    %uint = OpTypeInt 32 0
    %vec3 = OpTypeVector %float 3
    %zero = OpConstant %uint 0
    %one = OpConstant %float 1
    %true = OpConstantTrue %bool
    %main = OpFunction %void None %signature
    %entry = OpLabel
    {}
    OpReturn
    OpFunctionEnd"""
COMPUTE = 'OpEntryPoint GLCompute %main "main"\nOpExecutionMode %main LocalSize 1 1 1\n'
SECTIONS = [
    "OpCapability",
    "OpExtension",
    "OpExtInstImport",
    "OpMemoryModel",
    "OpEntryPoint",
    "OpExecutionMode",
    "OpString|OpSource",
    "OpName",
    "Decorate",
    "OpType|OpConstant|OpUndef|OpVariable .* (?!Function)[A-Z]",
    "^(?!OpGraphEntryPointARM)",
    "",
]


def whole_shader(part):
    """Puts each line of a part in its section."""
    lines = SHADER.format(part if "OpEntryPoint " in part.partition(";")[0] else COMPUTE + part).splitlines()
    ranks = {line: [bool(re.search(each, line.partition(";")[0])) for each in SECTIONS].index(True) for line in lines}
    return "\n".join(sorted(lines, key=ranks.get))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition("\n")[0])
def test_reports(case):
    title, _, part = case.partition("\n")
    env, *switches = title.partition("[")[2].rstrip("]").split() or ["vulkan1.1"]
    text = whole_shader(part)
    marks = [(number, re.search(r"; ([\w-]+): (.*)", line)) for number, line in enumerate(text.splitlines(), 1)]
    expected = [(number, mark[1], mark[2]) for number, mark in marks if mark]
    found = spirv.validate_text(text, env, **dict.fromkeys(switches, True))
    assert [(each.line, each.code) for each in found] == [mark[:2] for mark in expected], "\n".join(map(str, found))
    for diagnostic, (_, _, words) in zip(found, expected, strict=True):
        assert words in str(diagnostic).replace(diagnostic.place.excerpt, "")
    if all(each.code != "assembly" for each in found):
        flags = [f"--{switch.replace('_', '-')}" for switch in switches]
        command = [program("spirv-val"), "--target-env", env, *flags, "-"]
        assert subprocess.run(command, input=spirv.assemble(text, env), capture_output=True).returncode == bool(found)


@pytest.mark.parametrize(
    "section", [each for each in EXPLANATIONS if "```spvasm" in each], ids=lambda each: each.split()[0]
)
def test_each_explanation_has_an_example_of_its_code(section):
    text = whole_shader(re.search(r"```spvasm\n(.*?)```", section, re.S)[1])
    assert {each.code for each in spirv.validate_text(text, "vulkan1.1")} == {section.split()[0]}


def test_a_binary_is_reported_by_its_names_and_instructions():
    text = whole_shader("%sum = OpFAdd %float %one %zero").replace("%void = ", 'OpName %sum "total"\n%void = ')
    binary = spirv.assemble(text)
    [found] = spirv.validate(binary, path="a.spv")
    assert found.place.excerpt == "%total = OpFAdd %float %float_1 %uint_0"
    assert spirv.disassemble(binary, header=False, indent=False).splitlines()[found.line - 1] == found.place.excerpt


def test_a_layout_error_shows_the_block():
    [section] = [each for each in EXPLANATIONS if each.startswith("block-layout")]
    text = whole_shader(re.search(r"```spvasm\n(.*?)```", section, re.S)[1])
    text = text.replace("OpDecorate", 'OpMemberName %Light 1 "colour"\nOpDecorate', 1)
    [found] = spirv.validate_text(text, "vulkan1.1")
    assert found.message == "`Light.colour` (vec3<f32>) at offset 8 straddles a 16-byte boundary"
    assert [line.split() for line in found.notes[1].message.splitlines()[1:]] == [
        ["member", "type", "offset", "size", "alignment"],
        ["0", "f32", "0", "4", "4"],
        [">", "colour", "vec3<f32>", "8", "12", "4"],
    ]
    assert (
        found.notes[2].message
        == "move it to offset 16, or pass --scalar-block-layout if the device has scalarBlockLayout"
    )


def test_a_module_may_be_too_new():
    assert [each.code for each in spirv.validate(spirv.assemble(whole_shader(""), "spv1.6"), "vulkan1.1")] == [
        "version"
    ]


def test_errors_stop_at_a_limit():
    found = spirv.validate_text(whole_shader("\n".join(f"%x{n} = OpFNegate %float %zero" for n in range(300))))
    assert len(found) == 201
    assert found[-1].code == "limit"


@pytest.mark.parametrize("options", [{"env": "vulkan9"}, {"buffer_descriptor_layout": "16:3"}])
def test_a_wrong_option_is_the_callers_error(options):
    with pytest.raises(ValueError, match="vulkan9|16:3"):
        spirv.validate(b"", **options)


@pytest.mark.parametrize("place", range(5))
def test_a_line_cannot_come_among_functions_without_a_body(place):
    lines = [
        "%f = OpFunction %void None %signature",
        "OpFunctionEnd",
        "%g = OpFunction %void None %signature",
        "OpFunctionEnd",
    ]
    lines.insert(place, "OpNoLine")
    text = """OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        OpDecorate %f LinkageAttributes "f" Import OpDecorate %g LinkageAttributes "g" Import
        %void = OpTypeVoid %signature = OpTypeFunction %void\n""" + "\n".join(lines)
    theirs = subprocess.run([program("spirv-val"), "-"], input=spirv.assemble(text), capture_output=True)
    assert [each.place.excerpt for each in spirv.validate_text(text)] == ["OpNoLine"] * theirs.returncode
    assert theirs.returncode == (0 < place < 4)


@pytest.mark.parametrize(
    "source, quoted",
    [
        ("one\ntwo", "two"),
        ("// OpModuleProcessed client vulkan100\n// OpModuleProcessed entry-point main\n#line 1\none\ntwo", "two"),
        ("#line 1\nzero\n#line 2\ntwo", ""),
    ],
)
def test_no_wrong_line_of_the_source_is_quoted(source, quoted):
    text = whole_shader(
        '%file = OpString "a.comp"\nOpSource GLSL 450 %file "TEXT"\nOpLine %file 2 0\n%x = OpFNegate %float %zero'
    )
    [found] = spirv.validate_text(text.replace("TEXT", source))
    place = found.notes[0].place
    assert (place.path, place.line, place.excerpt) == ("a.comp", 2, quoted)


def test_another_rule_for_an_opcode_adds_to_those_it_has():
    instructions.RULE_TABLES.append(("added", {"Dot": print}))
    try:
        rule = instructions.first_rules()[op.Dot]
    finally:
        instructions.RULE_TABLES.pop()
    assert [rule.code, rule.following.code, rule.following.following.code] == ["operand", "operand", "added"]
