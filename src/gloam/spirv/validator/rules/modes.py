"""Entry points and their execution modes."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import Capability, Decoration, ExecutionMode, FPFastMathMode
from gloam.spirv.environment import V1_3
from gloam.spirv.grammar import either
from gloam.spirv.validator.calls import function_named
from gloam.spirv.validator.model import MISSING, NO_FUNCTION, UNKNOWN, Function, Instruction
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.shapes import INT32, Shape, expect_constant, expect_named_type, subject
from gloam.spirv.validator.stages import ANY_STAGE, BITS, WORKGROUPS, stage_names, stages

CODE: Final = "execution-mode"
MODES: Final = grammar.KINDS_BY_NAME["ExecutionMode"]
INTERLOCKS: Final = "PixelInterlock* SampleInterlock* ShadingRateInterlock*"
MODES_BY_STAGE: Final = {
    "Geometry": "Invocations InputPoints InputLines* InputTrianglesAdjacency OutputLineStrip OutputTriangleStrip",
    "Geometry mesh": "OutputPoints",
    "tessellation": "Spacing* VertexOrder* PointMode Quads Isolines",
    "Geometry tessellation": "Triangles",
    "Geometry tessellation mesh": "OutputVertices",
    "mesh": "OutputLinesEXT OutputTrianglesEXT OutputPrimitivesEXT",
    "Fragment GLCompute": "QuadDerivativesKHR",
    "Fragment": f"""PixelCenterInteger Origin* EarlyFragmentTests Depth* StencilRef* NonCoherent* PostDepthCoverage
        EarlyAndLateFragmentTestsAMD RequireFullQuadsKHR {INTERLOCKS}""",
    "Kernel": "LocalSizeHint* VecTypeHint ContractionOff",
    "Kernel workgroups": "LocalSize LocalSizeId",
    "GLCompute": "TileShadingRateQCOM",
}
STAGES_OF_MODE: Final = {
    mode: stages(models) for models, names in MODES_BY_STAGE.items() for mode in MODES.values(names)
}


class Choice:
    """Modes that exclude one another, and whether the stages must have one of them."""

    def __init__(self, models: str, names: str, is_needed: bool) -> None:
        self.stages = stages(models)
        self.modes = MODES.values(names)
        self.is_needed = is_needed


CHOICES: Final = [
    Choice("Fragment", "Origin*", True),
    Choice("Fragment", "DepthGreater DepthLess DepthUnchanged", False),
    Choice("Fragment", INTERLOCKS, False),
    Choice("Fragment", "StencilRefUnchangedFrontAMD StencilRefLessFrontAMD StencilRefGreaterFrontAMD", False),
    Choice("Fragment", "StencilRefUnchangedBackAMD StencilRefLessBackAMD StencilRefGreaterBackAMD", False),
    Choice("tessellation", "Spacing*", False),
    Choice("tessellation", "Triangles Quads Isolines", False),
    Choice("tessellation", "VertexOrder*", False),
    Choice("Geometry", "InputPoints InputLines* Triangles InputTrianglesAdjacency", True),
    Choice("Geometry", "OutputPoints OutputLineStrip OutputTriangleStrip", True),
    Choice("MeshEXT", "OutputPoints OutputLinesEXT OutputTrianglesEXT", True),
    Choice("MeshEXT", "OutputPrimitivesEXT", True),
    Choice("MeshEXT", "OutputVertices", True),
]
INTERLOCK_MODES: Final = MODES.values(INTERLOCKS)
DERIVATIVE_GROUPS: Final = MODES.values("DerivativeGroup*")
PER_OPERAND: Final = MODES.values("Denorm* SignedZeroInfNanPreserve RoundingMode* FPFastMathDefault FloatingPointMode*")
SIZE_MODES: Final = MODES.values("LocalSize LocalSizeId TileShadingRateQCOM")
BARRED_IN_VULKAN: Final = {
    ExecutionMode.OriginLowerLeft: "OriginLowerLeft-04653",
    ExecutionMode.PixelCenterInteger: "PixelCenterInteger-04654",
}
MESH_COUNTS: Final = {ExecutionMode.OutputVertices: "MeshEXT-07330", ExecutionMode.OutputPrimitivesEXT: "MeshEXT-07331"}
KERNEL: Final = stages("Kernel")
MESH_NV: Final = stages("MeshNV TaskNV")
MESH_EXT: Final = stages("MeshEXT TaskEXT")
TILED: Final = stages("Fragment GLCompute")
DERIVING: Final = stages("Fragment GLCompute MeshEXT TaskEXT")
REASSOCIATING: Final = FPFastMathMode.AllowContract | FPFastMathMode.AllowReassoc


def mode_names(values: frozenset[int]) -> list[str]:
    return [MODES.name_of(mode) for mode in sorted(values)]


def mode_operand(module: Module, function: Function, mode: int) -> int:
    return module.instructions[function.modes.get(mode, 0)].operand(2)


def check_entry_point(module: Module, instruction: Instruction) -> None:
    declaration, function = module.argument(instruction, 1), function_named(module, instruction.operand(1))
    if function is NO_FUNCTION:
        raise Invalid(f"{module.name(instruction.operand(1))} is not a function")
    stage, name = BITS[instruction.operand(0)], instruction.string(2)
    if declaration.type.opcode != op.TypeVoid or (stage != KERNEL and module.named_type(declaration, 1).members):
        raise Invalid(f"the entry point `{name}` must take no parameters and return nothing", "None-04633")
    if not module.is_new((name, stage)):
        raise Invalid(f"there is already a {stage_names(stage)[0]} entry point named `{name}`")
    if function.last_caller or declaration.has(Decoration.LinkageAttributes):
        raise Invalid(f"the entry point `{name}` can be neither called nor given LinkageAttributes")
    if stage & (MESH_NV | MESH_EXT):
        module.facts.add(("mesh", stage & MESH_NV != 0))
        if ("mesh", stage & MESH_NV == 0) in module.facts:
            raise Invalid("a module cannot mix the NV and the EXT kinds of mesh and task shader", "MeshEXT-07102")
    if module.shader:
        check_choices(function, stage, name)
    check_workgroup(module, function, stage, name)
    if module.vulkan and module.has(Capability.TileShadingQCOM) and not stage & TILED:
        raise Invalid("TileShadingQCOM is for Fragment and GLCompute shaders", "TileShadingQCOM-10686")


def check_choices(function: Function, stage: int, name: str) -> None:
    for choice in CHOICES:
        if stage & choice.stages:
            count = sum(mode in choice.modes for mode in function.modes)
            if count > 1:
                chosen = " and ".join(mode_names(choice.modes.intersection(function.modes)))
                raise Invalid(f"`{name}` may have only one of the modes {chosen}")
            if choice.is_needed and not count:
                raise Invalid(f"`{name}` needs the execution mode {either(mode_names(choice.modes))}")


def check_workgroup(module: Module, function: Function, stage: int, name: str) -> None:
    if ExecutionMode.TileShadingRateQCOM in function.modes and len(SIZE_MODES.intersection(function.modes)) > 1:
        raise Invalid("TileShadingRateQCOM sets the size of the workgroup itself", "TileShadingRateQCOM-10692")
    if module.workgroup_size is not MISSING:
        size = module.workgroup_size
        if size.opcode == op.ConstantComposite:
            check_workgroup_size(function, [module.constant(id) for id in size.operands()])
    elif ExecutionMode.LocalSize in function.modes:
        check_workgroup_size(function, module.instructions[function.modes[ExecutionMode.LocalSize]].operands(2))
    elif ExecutionMode.LocalSizeId in function.modes:
        ids = module.instructions[function.modes[ExecutionMode.LocalSizeId]].operands(2)
        check_workgroup_size(function, [module.constant(id) for id in ids])
    elif module.vulkan and stage & WORKGROUPS and SIZE_MODES.isdisjoint(function.modes):
        raise Invalid(f"`{name}` needs a size: LocalSize, LocalSizeId or the built-in WorkgroupSize", "None-10685")


def check_workgroup_size(function: Function, size: list[int]) -> None:
    if len(size) != 3 or UNKNOWN in size:
        return
    if 0 in size:
        raise Invalid(f"a workgroup of {size[0]} by {size[1]} by {size[2]} is empty")
    if ExecutionMode.DerivativeGroupQuadsKHR in function.modes and (size[0] % 2 or size[1] % 2):
        raise Invalid(
            "DerivativeGroupQuadsKHR needs a workgroup of even width and height", "DerivativeGroupQuadsKHR-10151"
        )
    if ExecutionMode.DerivativeGroupLinearKHR in function.modes and size[0] * size[1] * size[2] % 4:
        raise Invalid("DerivativeGroupLinearKHR needs a workgroup in multiples of 4", "DerivativeGroupLinearKHR-10152")


def check_mode(module: Module, instruction: Instruction) -> None:
    function, mode = function_named(module, instruction.operand(0)), instruction.operand(1)
    entry = MODES.find(mode)
    if not function.models or entry is None:
        raise Invalid(f"{module.name(instruction.operand(0))} is not an entry point")
    if entry.takes_ids != (instruction.opcode == op.ExecutionModeId):
        raise Invalid(f"{entry.name} must be set with OpExecutionMode{'Id' if entry.takes_ids else ''}")
    if not module.is_new((entry, function.number, instruction.operand(2) if mode in PER_OPERAND else 0)):
        raise Invalid(f"{entry.name} is set twice")
    allowed = STAGES_OF_MODE.get(mode, ANY_STAGE)
    if function.models & ~allowed:
        wrong = stage_names(function.models & ~allowed)[0]
        raise Invalid(f"{entry.name} is for {either(stage_names(allowed))} shaders, not for a {wrong} shader")
    if mode == ExecutionMode.FPFastMathDefault:
        check_fast_math_default(module, instruction, function)
    elif entry.takes_ids and not all(module.find(id).traits.is_constant for id in instruction.operands(2)):
        raise Invalid(f"the operands of {entry.name} must be constants")
    if module.vulkan:
        check_vulkan_mode(module, instruction, entry.name)


def check_vulkan_mode(module: Module, instruction: Instruction, name: str) -> None:
    mode = instruction.operand(1)
    if mode in BARRED_IN_VULKAN:
        raise Invalid(f"Vulkan does not have the mode {name}", BARRED_IN_VULKAN[mode])
    if mode == ExecutionMode.LocalSizeId and module.environment.vulkan < V1_3 and not module.options.allow_localsizeid:
        raise Invalid("LocalSizeId needs Vulkan 1.3", "", "pass --allow-localsizeid if the device has maintenance4")
    if mode in MESH_COUNTS and module.has(Capability.MeshShadingEXT) and not instruction.operand(2):
        raise Invalid(f"{name} must be more than 0", MESH_COUNTS[mode])
    if mode == ExecutionMode.TileShadingRateQCOM and any(rate & rate - 1 for rate in instruction.operands(2)[:2]):
        raise Invalid(f"the first two operands of {name} must be powers of two")


def check_fast_math_flags(flags: int) -> None:
    if flags & FPFastMathMode.AllowTransform and flags & REASSOCIATING != REASSOCIATING:
        raise Invalid("AllowTransform needs both AllowContract and AllowReassoc")


def check_fast_math_default(module: Module, instruction: Instruction, function: Function) -> None:
    expect_named_type(module, instruction, 2, Shape("float"))
    flags = expect_constant(module, instruction, 3, INT32)
    if flags == UNKNOWN or flags >= FPFastMathMode.AllowTransform << 1 or flags & FPFastMathMode.Fast:
        raise Invalid("FPFastMathDefault takes a fixed mask of fast-math flags other than Fast")
    check_fast_math_flags(flags)
    if ExecutionMode.ContractionOff in function.modes or ExecutionMode.SignedZeroInfNanPreserve in function.modes:
        raise Invalid("FPFastMathDefault replaces ContractionOff and SignedZeroInfNanPreserve")


def require_mode(module: Module, instruction: Instruction, models: int, wanted: frozenset[int]) -> None:
    """Each entry point of these models that reaches the instruction must have one of the `wanted` modes."""
    if instruction.function.stages & models:
        for entry in module.reaching(instruction.function.entry_points):
            if entry.stage & models and wanted.isdisjoint(entry.function.modes):
                needs = either(mode_names(wanted))
                raise Invalid(f"for {instruction.entry.name}, the entry point `{entry.name}` needs the mode {needs}")


def require_derivatives(module: Module, instruction: Instruction, in_groups: bool = True) -> None:
    module.require_stages(instruction, DERIVING, instruction.entry.name)
    if in_groups:
        require_mode(module, instruction, WORKGROUPS, DERIVATIVE_GROUPS)


def check_interlock(module: Module, instruction: Instruction) -> None:
    require_mode(module, instruction, ANY_STAGE, INTERLOCK_MODES)


def check_mesh_outputs(module: Module, instruction: Instruction) -> None:
    for index, mode in enumerate(MESH_COUNTS):
        count = module.constant(instruction.operand(index))
        for entry in module.reaching(instruction.function.entry_points):
            if count > mode_operand(module, entry.function, mode):
                limit = f"{MODES.name_of(mode)} of `{entry.name}`"
                raise Invalid(f"{subject(module, instruction, index)} is {count}, which is more than the {limit}")


RULES: Final[dict[str, Check]] = {
    "EntryPoint": check_entry_point,
    "ExecutionMode ExecutionModeId": check_mode,
    "BeginInvocationInterlockEXT EndInvocationInterlockEXT": check_interlock,
    "SetMeshOutputsEXT": check_mesh_outputs,
}
