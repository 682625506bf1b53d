"""Modules for the tests and the benchmark: valid ones that grow in one dimension, and damaged copies of any."""

from array import array


def with_one_word_changed(binary, rng):
    """Most changes are small, or give another id, so that the module still fits the grammar."""
    words = array("I", binary)
    at = rng.randrange(5, len(words))
    changes = [words[at] + 1, words[at] - 1, words[at] ^ 1 << rng.randrange(32), rng.randrange(8)]
    words[at] = rng.choice([*changes, rng.randrange(words[3]), rng.randrange(words[3])]) & 0xFFFFFFFF
    return words.tobytes()


def module(body="", types="", decorations="", functions="", interface=""):
    return f"""
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" {interface}
        OpExecutionMode %main LocalSize 1 1 1
        {decorations}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %float = OpTypeFloat 32
        %uint = OpTypeInt 32 0
        %true = OpConstantTrue %bool
        %one = OpConstant %float 1
        %zero = OpConstant %uint 0
        {types}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd
        {functions}"""


def lines(count, template):
    return "\n".join(template.format(n=n, next=n + 1, offset=4 * n) for n in range(count))


def blocks(count):
    selection = """OpSelectionMerge %merge{n} None
        OpBranchConditional %true %then{n} %merge{n}
        %then{n} = OpLabel
        %value{n} = OpFAdd %float %first %one
        OpBranch %merge{n}
        %merge{n} = OpLabel"""
    return module("%first = OpFAdd %float %one %one\n" + lines(count // 2, selection))


def nesting(depth):
    opening = "OpSelectionMerge %merge{n} None\nOpBranchConditional %true %then{n} %merge{n}\n%then{n} = OpLabel"
    closing = [f"OpBranch %merge{n}\n%merge{n} = OpLabel" for n in reversed(range(depth))]
    return module("\n".join([lines(depth, opening), *closing]))


def breaks(count):
    exits = lines(count, "%step{n} = OpLabel\nOpBranchConditional %true %end %step{next}")
    header = "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %again None\nOpBranch %step0"
    tail = f"%step{count} = OpLabel\nOpBranch %again\n%again = OpLabel\nOpBranch %loop\n%end = OpLabel"
    return module(f"{header}\n{exits}\n{tail}")


def cases(count):
    switch = f"OpSelectionMerge %end None\nOpSwitch %zero %end {lines(count, '{n} %case{n}')}"
    return module(f"{switch}\n" + lines(count, "%case{n} = OpLabel\nOpBranch %end") + "\n%end = OpLabel")


def buffer(types, decorations, block):
    variable = f"%pointer = OpTypePointer StorageBuffer {block}\n%buffer = OpVariable %pointer StorageBuffer"
    binding = f"OpDecorate {block} Block\nOpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0"
    return module(types=f"{types}\n{variable}", decorations=f"{decorations}\n{binding}")


def struct_depth(depth):
    types = "%level0 = OpTypeStruct %float\n" + lines(depth - 1, "%level{next} = OpTypeStruct %level{n}")
    return buffer(types, lines(depth, "OpMemberDecorate %level{n} 0 Offset 0"), f"%level{depth - 1}")


def members(count):
    offsets = lines(count, "OpMemberDecorate %block {n} Offset {offset}")
    return buffer("%block = OpTypeStruct" + " %float" * count, offsets, "%block")


def functions(count):
    start, end = "= OpFunction %void None %signature\n%start{n} = OpLabel", "OpReturn\nOpFunctionEnd"
    chain = lines(count, f"%f{{n}} {start}\n%call{{n}} = OpFunctionCall %void %f{{next}}\n{end}")
    return module("%call = OpFunctionCall %void %f0", functions=f"{chain}\n%f{count} {start.format(n=count)}\n{end}")


# Each with a size that is within the limits when it is multiplied by ten.
SHAPES = {
    "blocks": (blocks, 1000),
    "nesting": (nesting, 100),
    "struct depth": (struct_depth, 25),
    "breaks from one loop": (breaks, 500),
    "cases": (cases, 500),
    "members": (members, 500),
    "functions": (functions, 500),
}
