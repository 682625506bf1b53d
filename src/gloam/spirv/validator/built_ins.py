"""Vulkan's rules for built-in variables."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import BuiltIn, Capability, Decoration, ExecutionMode, StorageClass
from gloam.spirv.grammar import either, name_of
from gloam.spirv.validator.declarations import BUILT_INS
from gloam.spirv.validator.model import NO_FUNCTION, UNKNOWN, WHOLE, Annotation, Function, Instruction
from gloam.spirv.validator.module import NO_USERS, Invalid, Module
from gloam.spirv.validator.rules.modes import mode_operand
from gloam.spirv.validator.shapes import Shape
from gloam.spirv.validator.stages import FRAGMENT, MESH, VERTEX, stage_names, stages
from gloam.spirv.validator.storage import storage_name

CODE: Final = "built-in"

# The stages that read each built-in, those that write it, its type, and the numbers of its VUIDs: for the wrong stage,
# storage class and type, and then for reading or writing it in a stage that only does the other.
TABLE: Final = """
Position                  | {primitives}          | {vertices}   | vec4<float32>    | 4318 4320 4321 4319
PointSize                 | {primitives} mesh     | {vertices}   | float32          | 4314 4316 4317 4315
ClipDistance              | {primitives} Fragment | {vertices}   | array<float32>   | 4187 4190 4191 4188 4189
CullDistance              | {primitives} Fragment | {vertices}   | array<float32>   | 4196 4199 4200 4197 4198
PrimitiveId               | {primitives} mesh Fragment {object} | Geometry mesh | int32 | 4330 0 4337 0 4334
Layer                     | Fragment              | {layers}     | int32            | 4272 0 4276 4274 4275
ViewportIndex             | Fragment              | {layers}     | int32            | 4404 0 4408 4406 4407
PrimitiveShadingRateKHR   |                       | Vertex Geometry mesh | int32    | 4484 4485 4486
VertexIndex               | Vertex                |              | int32            | 4398 4399 4400
InstanceIndex             | Vertex                |              | int32            | 4263 4264 4265
BaseInstance              | Vertex                |              | int32            | 4181 4182 4183
BaseVertex                | Vertex                |              | int32            | 4184 4185 4186
DrawIndex                 | Vertex mesh task      |              | int32            | 4207 4208 4209
ViewIndex                 | not GLCompute         |              | int32            | 4401 4402 4403
DeviceIndex               | any                   |              | int32            | 0 4205 4206
InvocationId              | {control} Geometry    |              | int32            | 4257 4258 4259
PatchVertices             | tessellation          |              | int32            | 4308 4309 4310
TessCoord                 | {evaluation}          |              | vec3<float32>    | 4387 4388 4389
TessLevelOuter            | {evaluation}          | {control}    | array4<float32>  | 4390 0 4393 4391 4392
TessLevelInner            | {evaluation}          | {control}    | array2<float32>  | 4394 0 4397 4395 4396
FragCoord                 | Fragment              |              | vec4<float32>    | 4210 4211 4212
FragDepth                 |                       | Fragment     | float32          | 4213 4214 4215
FragStencilRefEXT         |                       | Fragment     | int              | 4223 4224 4225
FrontFacing               | Fragment              |              | bool             | 4229 4230 4231
HelperInvocation          | Fragment              |              | bool             | 4239 4240 4241
FullyCoveredEXT           | Fragment              |              | bool             | 4232 4233 4234
PointCoord                | Fragment              |              | vec2<float32>    | 4311 4312 4313
SampleId                  | Fragment              |              | int32            | 4354 4355 4356
SampleMask                | Fragment              | Fragment     | array<int32>     | 4357 4358 4359
SamplePosition            | Fragment              |              | vec2<float32>    | 4360 4361 4362
BaryCoordKHR              | Fragment              |              | vec3<float32>    | 4154 4155 4156
BaryCoordNoPerspKHR       | Fragment              |              | vec3<float32>    | 4160 4161 4162
FragInvocationCountEXT    | Fragment              |              | int32            | 4217 4218 4219
FragSizeEXT               | Fragment              |              | vec2<int32>      | 4220 4221 4222
ShadingRateKHR            | Fragment              |              | int32            | 4490 4491 4492
GlobalInvocationId        | workgroups            |              | vec3<int32>      | 4236 4237 4238
LocalInvocationId         | workgroups            |              | vec3<int32>      | 4281 4282 4283
LocalInvocationIndex      | workgroups            |              | int32            | 4284 4285 4286
NumWorkgroups             | workgroups            |              | vec3<int32>      | 4296 4297 4298
WorkgroupId               | workgroups            |              | vec3<int32>      | 4422 4423 4424
WorkgroupSize             | workgroups            |              | vec3<int32>      | 4425 4426 4427
NumSubgroups              | workgroups            |              | int32            | 4293 4294 4295
SubgroupId                | workgroups            |              | int32            | 4367 4368 4369
SubgroupSize              | any                   |              | int32            | 0 4382 4383
SubgroupLocalInvocationId | any                   |              | int32            | 0 4380 4381
SubgroupEqMask            | any                   |              | vec4<int32>      | 0 4370 4371
SubgroupGeMask            | any                   |              | vec4<int32>      | 0 4372 4373
SubgroupGtMask            | any                   |              | vec4<int32>      | 0 4374 4375
SubgroupLeMask            | any                   |              | vec4<int32>      | 0 4376 4377
SubgroupLtMask            | any                   |              | vec4<int32>      | 0 4378 4379
Core* Warp* SM*           | any                   |              | int32            | 0 0 0
LaunchIdKHR               | rays                  |              | vec3<int32>      | 4266 4267 4268
LaunchSizeKHR             | rays                  |              | vec3<int32>      | 4269 4270 4271
IncomingRayFlagsKHR       | {object} MissKHR      |              | int32            | 4248 4249 4250
CullMaskKHR               | {object} MissKHR      |              | int32            | 6735 6736 6737
RayTminKHR                | {object} MissKHR      |              | float32          | 4351 4352 4353
RayTmaxKHR                | {object} MissKHR      |              | float32          | 4348 4349 4350
WorldRayDirectionKHR      | {object} MissKHR      |              | vec3<float32>    | 4428 4429 4430
WorldRayOriginKHR         | {object} MissKHR      |              | vec3<float32>    | 4431 4432 4433
InstanceCustomIndexKHR    | {object}              |              | int32            | 4251 4252 4253
InstanceId                | {object}              |              | int32            | 4254 4255 4256
RayGeometryIndexKHR       | {object}              |              | int32            | 4345 4346 4347
ObjectRayDirectionKHR     | {object}              |              | vec3<float32>    | 4299 4300 4301
ObjectRayOriginKHR        | {object}              |              | vec3<float32>    | 4302 4303 4304
ObjectToWorldKHR          | {object}              |              | mat4x3<float32>  | 4305 4306 4307
WorldToObjectKHR          | {object}              |              | mat4x3<float32>  | 4434 4435 4436
HitKindKHR                | hit                   |              | int32            | 4242 4243 4244
HitTNV                    | hit                   |              | float32          | 4245 4246 4247
HitTriangleVertexPositionsKHR | hit               |              | array3<vec3<float32>> | 8747 8748 8749
CullPrimitiveEXT          |                       | MeshEXT      | bool             | 7034 7035 7036
PrimitivePointIndicesEXT  |                       | MeshEXT      | array<int32>     | 7041 7043 7044
PrimitiveLineIndicesEXT   |                       | MeshEXT      | array<vec2<int32>> | 7047 7049 7050
PrimitiveTriangleIndicesEXT |                     | MeshEXT      | array<vec3<int32>> | 7053 7055 7056
TileOffsetQCOM            | Fragment GLCompute    |              | vec2<uint32>     | 10626 10627 10628
TileDimensionQCOM         | Fragment GLCompute    |              | vec3<uint32>     | 10629 10630 10631
TileApronSizeQCOM         | Fragment GLCompute    |              | vec2<uint32>     | 10632 10633 10634
""".format(
    vertices="Vertex tessellation Geometry mesh",
    primitives="tessellation Geometry",
    control="TessellationControl",
    evaluation="TessellationEvaluation",
    layers="Vertex TessellationEvaluation Geometry mesh",
    object="hit IntersectionKHR",
)
STAGE: Final = 0
STORAGE: Final = 1
TYPE: Final = 2
READ: Final = 3
WRITTEN: Final = 4

PER_VERTEX: Final = BUILT_INS.values("Position PointSize ClipDistance CullDistance")
# What a mesh shader writes for each primitive, with the VUIDs for its type, its length and its PerPrimitiveEXT.
PER_PRIMITIVE: Final = {
    BuiltIn.CullPrimitiveEXT: (7036, 10589, 7038),
    BuiltIn.PrimitiveId: (10595, 10596, 7040),
    BuiltIn.Layer: (10592, 10593, 7039),
    BuiltIn.ViewportIndex: (10601, 10602, 7060),
    BuiltIn.PrimitiveShadingRateKHR: (10598, 10599, 7059),
}
# The mode that each kind of index needs, with the VUIDs for that and for its length.
TOPOLOGIES: Final = {
    BuiltIn.PrimitivePointIndicesEXT: (ExecutionMode.OutputPoints, 7042, 7046),
    BuiltIn.PrimitiveLineIndicesEXT: (ExecutionMode.OutputLinesEXT, 7048, 7052),
    BuiltIn.PrimitiveTriangleIndicesEXT: (ExecutionMode.OutputTrianglesEXT, 7054, 7058),
}
NEVER_MEMBERS: Final = BUILT_INS.values("""NumSubgroups SubgroupId SubgroupSize SubgroupLocalInvocationId SubgroupEqMask
    SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask SamplerHeapEXT ResourceHeapEXT""")
EARLY_LAYERS: Final = {
    BuiltIn.Layer: (Capability.ShaderLayer, 4273),
    BuiltIn.ViewportIndex: (Capability.ShaderViewportIndex, 4405),
}
PRIMITIVE_MAKERS: Final = grammar.values("Capability", "Geometry Tessellation MeshShadingNV MeshShadingEXT")
BEFORE_GEOMETRY: Final = stages("Vertex TessellationEvaluation")


class Row:
    def __init__(self, fields: list[str]) -> None:
        self.readers = stages(fields[1].strip())
        self.writers = stages(fields[2].strip())
        self.shape = Shape(fields[3].strip())
        self.vuids = [int(number) for number in fields[4].split()] + [0, 0]


ROWS: Final = {
    built_in: Row(line.split("|"))
    for line in TABLE.strip().splitlines()
    for built_in in BUILT_INS.values(line.split("|")[0])
}


class Use:
    """One variable, constant or member that is a built-in."""

    def __init__(self, module: Module, annotation: Annotation, row: Row) -> None:
        self.module = module
        self.built_in = annotation.value
        self.row = row
        self.target = module.find(annotation.target)
        self.is_member = annotation.member != WHOLE
        if self.is_member:
            self.type = module.declared(self.target).member(annotation.member)
        else:
            self.type = self.target.type.element if self.target.is_variable() else self.target.type

    def invalid(self, message: str, number: int) -> Invalid:
        name = BUILT_INS.name_of(self.built_in)
        return Invalid(f"the built-in {name} {message}", f"VUID-{name}-{name}-{number:05}" if number else "")

    def check(self) -> None:
        built_in = self.built_in
        if built_in not in PER_VERTEX and built_in not in PER_PRIMITIVE:
            self.check_type(False, self.row.vuids[TYPE])
        if built_in in (BuiltIn.TessLevelOuter, BuiltIn.TessLevelInner) and not self.is_decorated(Decoration.Patch):
            raise Invalid("a tessellation level must be decorated with Patch", "TessLevelInner-10880")
        for holder in self.module.dependents(self.target):
            is_stored = (holder.is_variable() or holder.opcode == op.TypePointer) and not self.target.traits.is_constant
            storage = holder.operand(0) if is_stored else UNKNOWN
            if is_stored:
                self.check_storage(storage)
            if holder.function is NO_FUNCTION:
                for user in self.module.users.get(holder.id, NO_USERS):
                    if user.function is not NO_FUNCTION:
                        self.check_use(user.function, holder, storage)

    def is_decorated(self, kind: int) -> bool:
        return self.target.has(kind) or self.module.declared(self.target).has_member_with(kind)

    def check_type(self, may_be_arrayed: bool, number: int) -> None:
        shape, type = self.row.shape, self.type
        if not shape.fits(type) and not (may_be_arrayed and type.opcode == op.TypeArray and shape.fits(type.element)):
            raise self.invalid(f"must be {shape.describe()}, but is {self.module.describe(type)}", number)

    def check_storage(self, storage: int) -> None:
        row = self.row
        if not (row.readers if storage == StorageClass.Input else row.writers if storage == StorageClass.Output else 0):
            allowed = either(["Input"] * (row.readers != 0) + ["Output"] * (row.writers != 0))
            raise self.invalid(f"must be in {allowed}, not in {storage_name(storage)}", row.vuids[STORAGE])

    def check_stages(self, users: int, storage: int) -> None:
        row = self.row
        if wrong := users & ~(row.readers | row.writers):
            right = either(stage_names(row.readers | row.writers))
            raise self.invalid(f"is used in a {stage_names(wrong)[0]} shader, but is for {right}", row.vuids[STAGE])
        if storage == StorageClass.Input and (wrong := users & ~row.readers):
            raise self.invalid(f"is not an input of a {stage_names(wrong)[0]} shader", row.vuids[READ])
        if storage == StorageClass.Output and (wrong := users & ~row.writers):
            raise self.invalid(f"is not an output of a {stage_names(wrong)[0]} shader", row.vuids[WRITTEN])

    def check_use(self, function: Function, holder: Instruction, storage: int) -> None:
        module, row, built_in = self.module, self.row, self.built_in
        self.check_stages(function.stages, storage)
        if built_in in PER_VERTEX:
            if function.stages:
                self.check_type(not self.is_member and not function.stages & (VERTEX | FRAGMENT), row.vuids[TYPE])
        elif function.stages & MESH and (built_in in PER_PRIMITIVE or built_in in TOPOLOGIES):
            self.check_mesh(function, holder)
        elif built_in in PER_PRIMITIVE:
            self.check_type(not self.is_member and built_in != BuiltIn.PrimitiveShadingRateKHR, row.vuids[TYPE])
        if built_in == BuiltIn.FragDepth:
            for entry in module.reaching(function.entry_points):
                if ExecutionMode.DepthReplacing not in entry.function.modes:
                    raise self.invalid(f"needs the mode DepthReplacing in `{entry.name}`", 4216)
        elif built_in == BuiltIn.PrimitiveId and function.stages & FRAGMENT:
            if module.capabilities.isdisjoint(PRIMITIVE_MAKERS):
                message = "in a fragment shader, PrimitiveId needs a capability such as Geometry"
                raise Invalid(message, "VUID-PrimitiveId-Fragment-04333")
        elif built_in in EARLY_LAYERS and function.stages & BEFORE_GEOMETRY:
            capability, number = EARLY_LAYERS[built_in]
            if not module.has(capability) and not module.has(Capability.ShaderViewportIndexLayerEXT):
                raise self.invalid(f"needs the capability {name_of('Capability', capability)} in this stage", number)

    def check_mesh(self, function: Function, holder: Instruction) -> None:
        if self.built_in in PER_PRIMITIVE:
            for_type, for_length, for_decoration = PER_PRIMITIVE[self.built_in]
            for_length += self.is_member  # The rule for blocks has the next number.
            self.check_type(True, for_type)
            if self.type.opcode != op.TypeArray and not self.module.declared(self.target).is_block:
                raise self.invalid("must be an array, or a member of an array of blocks", for_type)
            if not self.is_decorated(Decoration.PerPrimitiveEXT):
                raise self.invalid("must be decorated with PerPrimitiveEXT", for_decoration)
        for entry in self.module.reaching(function.entry_points):
            if entry.stage == MESH and holder.id in entry.listed:
                if self.built_in in TOPOLOGIES:
                    mode, for_mode, for_length = TOPOLOGIES[self.built_in]
                    if mode not in entry.function.modes:
                        raise self.invalid(f"needs the mode {name_of('ExecutionMode', mode)}", for_mode)
                primitives = mode_operand(self.module, entry.function, ExecutionMode.OutputPrimitivesEXT)
                if holder.type.element.count not in (0, primitives):
                    raise self.invalid(f"must have {primitives} elements, as OutputPrimitivesEXT says", for_length)


def check_built_in(module: Module, annotation: Annotation) -> None:
    if annotation.value == BuiltIn.VertexId:
        raise Invalid("Vulkan does not have the built-in VertexId", "", "use VertexIndex")
    if annotation.value in NEVER_MEMBERS and annotation.member != WHOLE:
        raise Invalid(f"the built-in {BUILT_INS.name_of(annotation.value)} cannot be a member of a struct")
    if annotation.value in ROWS:
        Use(module, annotation, ROWS[annotation.value]).check()


def check_built_ins(module: Module) -> None:
    for annotation in module.annotations:
        if annotation.kind == Decoration.BuiltIn and module.is_sound(annotation):
            try:
                check_built_in(module, annotation)
            except Invalid as invalid:
                module.refuse(module.instructions[annotation.source], CODE, invalid)
