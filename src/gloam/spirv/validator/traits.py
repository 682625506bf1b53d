"""What is true of each opcode, whatever its operands."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from gloam.spirv import grammar
from gloam.spirv.grammar import Entry, opcodes
from gloam.spirv.validator.stages import ANY_STAGE, stages

# The sections of a module, in order. What is in none of them belongs in a block.
SECTIONS: Final = {
    "capabilities": "Capability ConditionalCapabilityINTEL",
    "extensions": "Extension ConditionalExtensionINTEL",
    "imports": "ExtInstImport",
    "the memory model": "MemoryModel",
    "the addressing mode of images": "SamplerImageAddressingModeNV",
    "entry points": "EntryPoint ConditionalEntryPointINTEL",
    "execution modes": "ExecutionMode ExecutionModeId",
    "sources and strings": "Source* String",
    "names": "Name MemberName",
    "notes of processing": "ModuleProcessed",
    "decorations": "Decorat* MemberDecorate* GroupDecorate GroupMemberDecorate Alias*",
    "types, constants and global variables": "Type* Constant* SpecConstant* GraphConstantARM AsmTargetINTEL AsmINTEL",
    "functions": "Function FunctionParameter FunctionEnd",
    "graphs": "GraphEntryPointARM GraphARM GraphInputARM GraphSetOutputARM GraphEndARM",
}
MEMORY_MODEL: Final = 3
DECLARATIONS: Final = 11
FUNCTIONS: Final = 12
GRAPHS: Final = 13
SECTION_OF: Final = {opcode: index for index, names in enumerate(SECTIONS.values()) for opcode in opcodes(names)}

UNTYPED_CHAINS: Final = """UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
    UntypedInBoundsPtrAccessChainKHR"""
ACCESS_CHAINS: Final = f"AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain {UNTYPED_CHAINS}"
LENGTHS: Final = "CooperativeMatrixLengthNV CooperativeMatrixLengthKHR UntypedArrayLengthKHR SizeOf"

ANNOTATING: Final = grammar.DEBUG_OPCODES | grammar.DECORATING_OPCODES
UNIQUE_TYPES: Final = grammar.TYPE_OPCODES - opcodes(
    "TypeArray TypeRuntimeArray TypeNodePayloadArrayAMDX TypeStruct TypePointer TypeUntypedPointerKHR"
)
CONSTANTS: Final = opcodes("Constant* SpecConstant* GraphConstantARM AsmTargetINTEL AsmINTEL")
SPEC_CONSTANTS: Final = opcodes("SpecConstant*")
GLOBAL_OR_LOCAL: Final = opcodes(
    "Variable UntypedVariableKHR ExtInst ExtInstWithForwardRefsKHR Line NoLine Undef PoisonKHR"
)
TERMINATORS: Final = opcodes("""Branch BranchConditional Switch Return ReturnValue Kill Unreachable TerminateInvocation
    TerminateRayKHR IgnoreIntersectionKHR EmitMeshTasksEXT AbortKHR""")
LOOKING_AHEAD: Final = grammar.DECORATING_OPCODES | opcodes("""Name MemberName EntryPoint ExecutionMode ExecutionModeId
    ConditionalCapabilityINTEL ConditionalExtensionINTEL ConditionalEntryPointINTEL Phi Branch SelectionMerge LoopMerge
    TypeForwardPointer GraphEntryPointARM ExtInstWithForwardRefsKHR""")
TAKING_TYPES: Final = ANNOTATING | opcodes(f"""Type* Function AsmINTEL ConstantSizeOfEXT BufferPointerEXT AbortKHR
    UntypedImageTexelPointerEXT UntypedVariableKHR {UNTYPED_CHAINS} {LENGTHS}""")
TAKING_LABELS: Final = opcodes("Branch BranchConditional Switch SelectionMerge LoopMerge Phi")
TAKING_FUNCTIONS: Final = opcodes("""FunctionCall EntryPoint ExecutionMode ExecutionModeId EnqueueKernel GetKernel*
    CooperativeMatrixPerElementOpNV CooperativeMatrixReduceNV CooperativeMatrixLoadTensorNV ConditionalEntryPointINTEL
    ConstantFunctionPointerINTEL""")

# Under logical addressing: what may take or make a pointer, and what may do so only with variable pointers.
TAKING_POINTERS: Final = opcodes("""Load Store AccessChain InBoundsAccessChain FunctionCall ImageTexelPointer CopyMemory
    CopyMemorySized CopyObject ArrayLength ExtInst* EntryPoint Atomic* UntypedArrayLengthKHR UntypedAccessChainKHR
    UntypedInBoundsAccessChainKHR CooperativeMatrixLoad* CooperativeMatrixStore* CooperativeVector* TraceRay*
    TraceMotionNV ExecuteCallableKHR RayQuery* HitObject* ReorderThread* RawAccessChainNV EmitMeshTasksEXT
    EnqueueNodePayloadsAMDX NodePayloadArrayLengthAMDX IsNodePayloadValidAMDX FinishWritingNodePayloadAMDX
    GraphEntryPointARM BufferPointerEXT UntypedImageTexelPointerEXT""")
TAKING_VARIABLE_POINTERS: Final = opcodes(
    "ReturnValue PtrAccessChain PtrEqual PtrNotEqual PtrDiff Select Phi Variable UntypedPtrAccessChainKHR"
)
MAKING_POINTERS: Final = opcodes("""Variable UntypedVariableKHR AccessChain InBoundsAccessChain UntypedAccessChainKHR
    UntypedInBoundsAccessChainKHR BufferPointerEXT FunctionParameter ImageTexelPointer UntypedImageTexelPointerEXT
    CopyObject RawAccessChainNV AllocateNodePayloadsAMDX""")
MAKING_VARIABLE_POINTERS: Final = opcodes(
    "Select Phi FunctionCall PtrAccessChain UntypedPtrAccessChainKHR Load ConstantNull"
)
CHAINS: Final = opcodes(ACCESS_CHAINS)
UNTYPED: Final = opcodes(f"{UNTYPED_CHAINS} UntypedVariableKHR UntypedArrayLengthKHR UntypedImageTexelPointerEXT")
STEPPING: Final = opcodes(
    "PtrAccessChain InBoundsPtrAccessChain UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR"
)

STAGE_LIMITS: Final = {
    "Fragment": """Kill TerminateInvocation DemoteToHelperInvocation IsHelperInvocationEXT BeginInvocationInterlockEXT
        EndInvocationInterlockEXT ColorAttachmentReadEXT DepthAttachmentReadEXT StencilAttachmentReadEXT""",
    "Geometry": "EmitVertex EndPrimitive EmitStreamVertex EndStreamPrimitive",
    "TaskEXT": "EmitMeshTasksEXT",
    "MeshEXT": "SetMeshOutputsEXT",
    "AnyHitKHR": "IgnoreIntersectionKHR TerminateRayKHR",
    "IntersectionKHR": "ReportIntersectionKHR",
    "tracers CallableKHR": "ExecuteCallableKHR",
    "tracers": "TraceRayKHR HitObject*",
    "RayGenerationKHR": "ReorderThread* HitObjectReorder* HitObjectTraceReorder* HitObjectTraceMotionReorder*",
}
STAGES_OF: Final = {opcode: stages(models) for models, names in STAGE_LIMITS.items() for opcode in opcodes(names)}


class Traits:
    def __init__(self, entry: Entry) -> None:
        opcode: int = entry.value
        self.entry: Final = entry
        self.section = SECTION_OF.get(opcode, FUNCTIONS)
        self.stages = STAGES_OF.get(opcode, ANY_STAGE)
        self.is_type = opcode in grammar.TYPE_OPCODES
        self.is_unique = opcode in UNIQUE_TYPES  # No two declarations may be alike.
        self.is_constant = opcode in CONSTANTS
        self.is_spec_constant = opcode in SPEC_CONSTANTS
        self.is_terminator = opcode in TERMINATORS
        self.is_chain = opcode in CHAINS
        self.is_untyped = opcode in UNTYPED  # It names a type before the pointer that it works on.
        self.steps = opcode in STEPPING  # Its first index moves the base pointer itself.
        self.global_or_local = opcode in GLOBAL_OR_LOCAL
        self.annotates = opcode in ANNOTATING
        self.looks_ahead = opcode in LOOKING_AHEAD
        self.takes_types = opcode in TAKING_TYPES
        self.takes_labels = opcode in TAKING_LABELS
        self.takes_functions = opcode in TAKING_FUNCTIONS
        self.takes_pointers = opcode in TAKING_POINTERS
        self.takes_variable_pointers = opcode in TAKING_VARIABLE_POINTERS
        self.makes_pointers = opcode in MAKING_POINTERS
        self.makes_variable_pointers = opcode in MAKING_VARIABLE_POINTERS


TRAITS: Final = vec[Traits | None]([Traits(entry) if entry is not None else None for entry in grammar.INSTRUCTIONS])


def traits_of(opcode: i64) -> Traits:
    traits = TRAITS[opcode]
    assert traits is not None, "the decoder lets no unknown opcode through"
    return traits
