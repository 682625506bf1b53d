"""The types that each operation takes and gives, in the notation of `signatures`.

A row is some names, a colon and a signature, and goes on over indented lines. A name that ends in `*` is a prefix,
and a later row replaces an earlier one.
"""

from typing import Final

ARITHMETIC: Final = """
FMul: anyN<float>|TypeCooperativeMatrixKHR component:float ieee <- =R, =R
FAdd FSub FDiv FNegate FmaKHR: anyN<float>|coop<float> ieee <- =R, =R, =R
FRem FMod: anyN<float> ieee <- =R, =R
IAdd ISub IMul SDiv SNegate: anyN<int>|coop<int>
    <- anyN<int>|coop<int> count=R width=R, anyN<int>|coop<int> count=R width=R
SRem SMod BitwiseOr BitwiseXor BitwiseAnd Not: anyN<int> <- anyN<int> count=R width=R, anyN<int> count=R width=R
UDiv: anyN<uint>|coop<uint> <- =R, =R
UMod: anyN<uint> <- =R, =R
IAddCarry ISubBorrow UMulExtended: pair first:anyN<uint> second=R.first <- =R.first, =R.first
SMulExtended: pair first:anyN<int> second=R.first <- =R.first, =R.first
Dot: float <- vecN<float> component=R, vecN<float> component=R count=A
VectorTimesScalar: vecN<float> ieee <- =R, =R.component
MatrixTimesScalar: mat<float>|coop<number> ieee <- =R, =R.component
VectorTimesMatrix: vecN<float> ieee <- vecN<float> component=R, mat<float> component=R count=R element.count=A.count
MatrixTimesVector: vecN<float> ieee =A.element <- mat<float>, vecN<float> component=R count=A
MatrixTimesMatrix: mat<float> ieee <- mat<float> element=R, mat<float> component=R count=R element.count=A.count
OuterProduct: mat<float> ieee <- =R.element, vecN<float> component=R count=R
Transpose: mat<float> computable <- mat<float> component=R count=R.element.count element.count=R.count
SDot SDotAccSat SUDot SUDotAccSat: int <- int32|vecN<int>, int32|vecN<int> count=A width=A
UDot UDotAccSat: uint <- int32|vecN<uint>, int32|vecN<uint> count=A width=A
FDot2MixAcc32VALVE: float32 <- vec2<float16>, =A, =R
FDot2MixAcc16VALVE: float16 <- vec2<float16> component=R, =A, =R
FDot4MixAcc32VALVE: float32 <- vec4<float8>, vec4<float8>, =R
ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical: anyN<int> <- anyN<int> count=R width=R, anyN<int> count=R
BitFieldInsert: anyN<int> <- =R, =R, int, int
BitFieldSExtract BitFieldUExtract BitReverse: anyN<int> <- =R, int, int
BitCount: anyN<int> <- anyN<int> count=R
DPdx* DPdy* Fwidth*: anyN<float> ieee <- =R
"""

CONVERSIONS: Final = """
ConvertFToU: anyN<uint>|coop<uint> computable <- anyN<float>|coop<float> count=R
ConvertFToS: anyN<int>|coop<int> computable <- anyN<float>|coop<float> count=R
ConvertSToF ConvertUToF: anyN<float>|coop<float> computable <- anyN<int>|coop<int> count=R
UConvert: anyN<uint>|coop<uint> <- anyN<int>|coop<int> count=R width!=R
SConvert: anyN<int>|coop<int> <- anyN<int>|coop<int> count=R width!=R
FConvert: anyN<float>|coop<float> <- anyN<float>|coop<float> count=R component!=R
QuantizeToF16: anyN<float32> <- =R
SatConvertSToU SatConvertUToS: anyN<int> <- anyN<int> count=R
ConvertUToAccelerationStructureKHR: TypeAccelerationStructureKHR <- uint64|vec2<uint32>
CopyObject FreezeKHR ArithmeticFenceEXT: _ <- =R
VectorExtractDynamic: scalar computable <- vecN<scalar> component=R, int
VectorInsertDynamic: vecN<scalar> computable <- =R, =R.component, int
ConstantTrue ConstantFalse SpecConstantTrue SpecConstantFalse: bool
ConstantSampler: TypeSampler
"""

LOGIC: Final = """
Any All: bool <- vecN<bool>
IsNan IsInf IsFinite IsNormal SignBitSet FOrd* FUnord* LessOrGreater Ordered Unordered:
    anyN<bool> <- anyN<float> ieee count=R, =A
Logical*: anyN<bool> <- =R, =R
IEqual INotEqual UGreaterThan* ULessThan* SGreaterThan* SLessThan*:
    anyN<bool> <- anyN<int> count=R, anyN<int> count=R width=A
IsHelperInvocationEXT: bool
AssumeTrueKHR: <- bool
ExpectKHR: anyN<int>|anyN<bool> <- =R, =R
ReadClockKHR: uint64|vec2<uint32>
EmitStreamVertex EndStreamPrimitive: <- int const
EmitMeshTasksEXT: <- uint32, uint32, uint32, in:TaskPayloadWorkgroupEXT
SetMeshOutputsEXT: <- uint32, uint32
ImageSparseTexelsResident: bool <- int
Image: TypeImage <- TypeSampledImage element=R.type
DepthAttachmentReadEXT: float32 <- int32
StencilAttachmentReadEXT: int32 <- int32
NamedBarrierInitialize: TypeNamedBarrier <- int32
Nop Name Source SourceExtension String NoLine ModuleProcessed DecorationGroup DecorateString MemberDecorateString
    Label Branch SelectionMerge FunctionEnd Kill Unreachable TerminateInvocation DemoteToHelperInvocation EmitVertex
    EndPrimitive IgnoreIntersectionKHR TerminateRayKHR TypeVoid TypeBool TypeSampler TypeAccelerationStructureKHR
    TypeRayQueryKHR TypeHitObject* TypeNamedBarrier GraphEndARM:
"""

GROUPS: Final = """
GroupNonUniformElect: bool <- scope
GroupNonUniformAll GroupNonUniformAny GroupAll GroupAny: bool <- scope, bool
GroupNonUniformAllEqual: bool <- scope, anyN<scalar> ieee
GroupNonUniformBroadcast* GroupNonUniformShuffle* GroupNonUniformQuadBroadcast: anyN<scalar> ieee <- scope, =R, uint
GroupNonUniformQuadSwap: anyN<scalar> ieee <- scope, =R, uint const
GroupNonUniformRotateKHR: anyN<scalar> ieee <- scope, =R, uint, uint const
GroupNonUniformBallot: vec4<uint> <- scope, bool
GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract: bool <- scope, vec4<uint>, uint
GroupNonUniformBallotBitCount: uint <- scope, _, vec4<uint>
GroupNonUniformBallotFind*: uint <- scope, vec4<uint>
GroupNonUniformIAdd GroupNonUniformIMul GroupNonUniformSM* GroupNonUniformBitwise*: anyN<int> <- scope, _, =R
GroupNonUniformUM*: anyN<uint> <- scope, _, =R
GroupNonUniformF*: anyN<float> ieee <- scope, _, =R
GroupNonUniformLogical*: anyN<bool> <- scope, _, =R
GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR SubgroupAllKHR SubgroupAnyKHR: bool <- bool
GroupBroadcast: anyN<scalar> <- _, =R, anyN<int>
GroupIAdd GroupUMin GroupSMin GroupUMax GroupSMax: anyN<int> <- _, _, =R
GroupFAdd GroupFMin GroupFMax: anyN<float> <- _, _, =R
"""

RAYS: Final = """
TraceRayKHR: <- TypeAccelerationStructureKHR, int32, int32, int32, int32, int32, {ray}, {payload}
ExecuteCallableKHR: <- uint32, in:CallableDataKHR|IncomingCallableDataKHR
ReportIntersectionKHR: bool <- float32, uint32

RayQueryInitializeKHR: <- {query}, TypeAccelerationStructureKHR, int32, int32, {ray}
RayQueryTerminateKHR RayQueryConfirmIntersectionKHR RayQueryGenerateIntersectionKHR: <- {query}, float32
RayQueryGetIntersection* RayQueryGetRayFlagsKHR: int32 <- {query}, int32 const
RayQueryProceedKHR RayQueryGetIntersectionFrontFaceKHR RayQueryGetIntersectionCandidateAABBOpaqueKHR RayQueryIs*:
    bool <- {query}, int32 const
RayQueryGetRayTMinKHR RayQueryGetIntersectionTKHR RayQueryGetIntersectionSphereRadiusNV
    RayQueryGetIntersectionLSSHitValueNV: float32 <- {query}, int32 const
RayQueryGetWorldRay* RayQueryGetIntersectionObjectRay* RayQueryGetIntersectionSpherePositionNV:
    vec3<float32> <- {query}, int32 const
RayQueryGetIntersectionBarycentricsKHR: vec2<float32> <- {query}, int32 const
RayQueryGetIntersectionObjectToWorldKHR RayQueryGetIntersectionWorldToObjectKHR:
    mat4x3<float32> <- {query}, int32 const
RayQueryGetIntersectionTriangleVertexPositionsKHR: array3<vec3<float32>> <- {query}, int32 const
RayQueryGetIntersectionLSSPositionsNV: array2<vec3<float>> <- {query}, int32 const
RayQueryGetIntersectionLSSRadiiNV: array2<float> <- {query}, int32 const

HitObjectGet*: int32 <- {hit}
HitObjectIs*: bool <- {hit}
HitObjectGetRayT* HitObjectGetCurrentTime* HitObjectGetSphereRadiusNV: float32 <- {hit}
HitObjectGetObjectRay* HitObjectGetWorldRay* HitObjectGetSpherePositionNV: vec3<float32> <- {hit}
HitObjectGetObjectToWorld* HitObjectGetWorldToObject*: mat4x3<float32> <- {hit}
HitObjectGetShaderRecordBufferHandle*: vec2<int32> <- {hit}
HitObjectGetIntersectionTriangleVertexPositionsEXT: array3<vec3<float32>> <- {hit}
HitObjectGetLSSPositionsNV: array2<vec3<float>> <- {hit}
HitObjectGetLSSRadiiNV: array2<float> <- {hit}
HitObjectGetAttributes*: <- {hit}, {attributes}
HitObjectRecordEmpty* HitObjectSetShaderBindingTableRecordIndexEXT ReorderThreadWithHitObject*: <- {hit}, int32, int32
ReorderThreadWithHint*: <- int32, int32
HitObjectExecuteShader* HitObjectReorderExecuteShaderEXT: <- {hit}, {payload}, int32, int32
HitObjectTraceRayNV HitObjectTraceRayEXT HitObjectTraceReorderExecuteEXT: <- {trace}, {ray}, {payload}, int32, int32
HitObjectTraceRayMotion* HitObjectTraceMotionReorderExecuteEXT: <- {trace}, {ray}, float32, {payload}, int32, int32
HitObjectRecordHitNV: <- {trace}, int32, {ray}, {attributes}
HitObjectRecordHitMotionNV: <- {trace}, int32, {ray}, float32, {attributes}
HitObjectRecordHitWithIndexNV: <- {trace}, {ray}, {attributes}
HitObjectRecordHitWithIndexMotionNV: <- {trace}, {ray}, float32, {attributes}
HitObjectRecordMissNV HitObjectRecordMissMotionNV: <- {hit}, int32, {ray}, float32
HitObjectRecordMissEXT HitObjectRecordMissMotionEXT: <- {hit}, int32, int32, {ray}, float32
HitObjectRecordFromQueryEXT: <- {hit}, {query}, int32, {attributes}, int32
""".replace("{trace}", "{hit}, TypeAccelerationStructureKHR, int32, int32, int32, int32, int32").format(
    ray="vec3<float32>, float32, vec3<float32>, float32",
    query="ptr<TypeRayQueryKHR>",
    hit="ptr<TypeHitObjectNV>|ptr<TypeHitObjectEXT>",
    payload="in:RayPayloadKHR|IncomingRayPayloadKHR",
    attributes="in:HitObjectAttributeNV|HitObjectAttributeEXT",
)

COOPERATIVE: Final = """
CooperativeMatrixLoadNV: TypeCooperativeMatrixNV <- ptr<anyN<number>>, int, bool const
CooperativeMatrixStoreNV: <- ptr<anyN<number>>, TypeCooperativeMatrixNV, int, bool const
CooperativeMatrixLoadKHR: TypeCooperativeMatrixKHR <- ptr<anyN<number>>|TypeUntypedPointerKHR, int const, int
CooperativeMatrixStoreKHR: <- ptr<anyN<number>>|TypeUntypedPointerKHR, TypeCooperativeMatrixKHR, int const, int
CooperativeMatrixLoadTensorNV: TypeCooperativeMatrixKHR <- TypePointer, =R, TypeTensorLayoutNV
CooperativeMatrixStoreTensorNV: <- TypePointer, TypeCooperativeMatrixKHR, TypeTensorLayoutNV
CooperativeMatrixLength*: uint32
CooperativeMatrixMulAddNV: TypeCooperativeMatrixNV ieee
    <- TypeCooperativeMatrixNV ieee, TypeCooperativeMatrixNV ieee, TypeCooperativeMatrixNV ieee
CooperativeMatrixMulAddKHR: TypeCooperativeMatrixKHR
    <- TypeCooperativeMatrixKHR, TypeCooperativeMatrixKHR, TypeCooperativeMatrixKHR
CooperativeMatrixReduceNV: TypeCooperativeMatrixKHR <- TypeCooperativeMatrixKHR component=R
CooperativeMatrixConvertNV: TypeCooperativeMatrixKHR <- TypeCooperativeMatrixKHR width=R
CooperativeMatrixTransposeNV: TypeCooperativeMatrixKHR <- TypeCooperativeMatrixKHR
CooperativeMatrixPerElementOpNV: TypeCooperativeMatrixKHR <- =R
CooperativeVectorLoadNV: TypeVectorIdEXT <- TypePointer, int32|int64
CooperativeVectorStoreNV CooperativeVectorReduceSumAccumulateNV: <- TypePointer, int32|int64, TypeVectorIdEXT
CooperativeVectorOuterProductAccumulateNV:
    <- TypePointer, int32|int64, TypeVectorIdEXT, TypeVectorIdEXT component=C, int32, int32, int32
CooperativeVectorMatrixMulNV: TypeVectorIdEXT component:int32|float32|float16
    <- _, int32 const, TypePointer, int32|int64, int32 const, int32 const, int32 const, int32 const, bool const
CooperativeVectorMatrixMulAddNV: TypeVectorIdEXT component:int32|float32|float16
    <- _, int32 const, TypePointer, int32|int64, int32 const, TypePointer, int32|int64, int32 const,
    int32 const, int32 const, int32 const, bool const
CreateTensorLayoutNV TensorLayout*: TypeTensorLayoutNV <- =R
CreateTensorViewNV TensorView*: TypeTensorViewNV <- =R
TensorReadARM: scalar|array<scalar> <- TypeTensorARM, array<int>
TensorWriteARM: <- TypeTensorARM, array<int>, scalar|array<scalar>
TensorQuerySizeARM: int <- TypeTensorARM, int const
GraphConstantARM: TypeTensorARM
GraphARM: TypeGraphARM
GraphInputARM: _ <- int32, int32
GraphSetOutputARM: <- _, int32, int32
RawAccessChainNV: TypePointer <- _, int const, int32, int32
ExtractSubArrayQCOM: array<int32>|array<float32>|array<float16> <- TypeArray element=R, int32
"""

CORE: Final = ARITHMETIC + CONVERSIONS + LOGIC + GROUPS + RAYS + COOPERATIVE

GLSL: Final = """
Round RoundEven FAbs Trunc FSign Floor Ceil Fract Sqrt InverseSqrt FMin FMax FClamp FMix Step SmoothStep Fma Normalize
    FaceForward Reflect NMin NMax NClamp: anyN<float> <- =R, =R, =R
Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Exp2 Log Log2 Atan2 Pow:
    anyN<float32>|anyN<float16> <- =R, =R
SAbs SSign UMin SMin UMax SMax UClamp SClamp FindILsb:
    anyN<int> <- anyN<int> count=R width=R, anyN<int> count=R width=R, anyN<int> count=R width=R
FindUMsb FindSMsb: anyN<int32> <- anyN<int32> count=R
Determinant: =A.component <- mat<float> count=A.element.count
MatrixInverse: mat<float> count=R.element.count <- =R
Modf: anyN<float> <- =R, TypePointer element=R.type
ModfStruct: pair first:anyN<float> second=R.first <- =R.first
Frexp: anyN<float> <- =R, ptr<anyN<int32>>|ptr<anyN<int16>> element.count=R.count
FrexpStruct: pair first:anyN<float> second:anyN<int32>|anyN<int16> second.count=R.first.count <- =R.first
Ldexp: anyN<float> <- =R, anyN<int> count=R
PackSnorm4x8 PackUnorm4x8: int32 <- vec4<float32>
PackSnorm2x16 PackUnorm2x16 PackHalf2x16: int32 <- vec2<float32>
PackDouble2x32: float64 <- vec2<int32>
UnpackSnorm4x8 UnpackUnorm4x8: vec4<float32> <- int32
UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16: vec2<float32> <- int32
UnpackDouble2x32: vec2<int32> <- float64
Length Distance: float <- anyN<float> component=R, anyN<float> component=R count=A
Cross: vec3<float> <- =R, =R
Refract: anyN<float> <- =R, =R, float
InterpolateAtCentroid InterpolateAtSample: anyN<float32>|anyN<float16> <- _, int32
InterpolateAtOffset: anyN<float32>|anyN<float16> <- _, vec2<float32>|vec2<float16>
"""


def rows(table: str) -> list[tuple[str, str]]:
    """The names and the signature of each row."""
    parts = [line.partition(":") for line in table.replace("\n ", " ").splitlines() if line]
    return [(names, signature) for names, _, signature in parts]
