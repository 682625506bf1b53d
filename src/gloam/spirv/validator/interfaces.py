"""The variables that each entry point lists: that it lists the right ones, and that their locations do not collide."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import Capability, Decoration, StorageClass
from gloam.spirv.environment import V1_4
from gloam.spirv.grammar import name_of
from gloam.spirv.validator.model import (
    FLOAT,
    HOLDS_BFLOAT,
    HOLDS_NON_IEEE,
    HOLDS_PHYSICAL_POINTER,
    NO_FUNCTION,
    UNKNOWN,
    EntryPoint,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Invalid, Module
from gloam.spirv.validator.shapes import NUMBERS
from gloam.spirv.validator.stages import FRAGMENT, MESH, VERTEX, stages
from gloam.spirv.validator.storage import storage_name

CODE: Final = "interface"
MAX_LOCATIONS: Final = 4096  # Collisions beyond this are not looked for.
INTERPOLATIONS: Final = grammar.values("Decoration", "Flat NoPerspective Sample Centroid")
LOCATED: Final = stages("Vertex tessellation Geometry Fragment")
CONTROL: Final = stages("TessellationControl")
ARRAYED_INPUTS: Final = stages("tessellation Geometry")
GEOMETRY: Final = stages("Geometry")
# The storage classes of which an entry point has one variable at most.
SINGLES: Final = {
    StorageClass.PushConstant: "OpVariable-06673",
    StorageClass.IncomingRayPayloadKHR: "IncomingRayPayloadKHR-04700",
    StorageClass.HitAttributeKHR: "HitAttributeKHR-04702",
    StorageClass.IncomingCallableDataKHR: "IncomingCallableDataKHR-04706",
}


def is_passed(variable: Instruction) -> bool:
    storage = variable.operand(0)
    return storage == StorageClass.Input or storage == StorageClass.Output


def check_listed(module: Module, variable: Instruction) -> None:
    must_be_listed = module.version >= V1_4 or is_passed(variable)
    is_single = module.vulkan and variable.operand(0) == StorageClass.PushConstant
    for entry in module.entry_points_using(variable) if must_be_listed or is_single else []:
        if must_be_listed and variable.id not in entry.listed:
            name = module.name(variable.id)
            message = f"the entry point `{entry.name}` uses {name}, but does not list it"
            raise Invalid(message, "", f"add {name} to its OpEntryPoint")
        if is_single and not module.is_new(entry) and not module.has(Capability.PushConstantBanksNV):
            raise Invalid(f"`{entry.name}` uses more than one block of push constants", "OpEntryPoint-06674")
    if module.vulkan and is_passed(variable) and variable.type.element.holds & HOLDS_PHYSICAL_POINTER:
        raise Invalid("an input or output cannot hold a physical pointer", "Input-09557")


def check_offsets(module: Module, storage: int, struct: Type) -> None:
    if not (
        struct.has_member_with(Decoration.Offset) or (struct.opcode == op.TypeStruct and struct.has(Decoration.Offset))
    ):
        return
    message = f"{module.name(struct.id)} has offsets, which an {storage_name(storage).lower()} cannot have"
    way_out = "declare a second type without them"
    if storage == StorageClass.Input:
        raise Invalid(message, "Offset-12509" if module.vulkan else "", way_out)
    if not module.has(Capability.TransformFeedback):
        raise Invalid(f"{message} without TransformFeedback", "Offset-04716" if module.vulkan else "", way_out)


class Claim:
    """The components from `first` up to `end`, counted through all the locations of a space."""

    def __init__(self, owner: Instruction, space: int, first: int, end: int) -> None:
        self.owner = owner
        self.space = space
        self.first = first
        self.end = end


class Interface:
    def __init__(self, module: Module, entry: EntryPoint) -> None:
        self.module = module
        self.entry = entry
        self.singles: set[int] = set()  # What there may be only one of: a storage class, or a built-in within one.
        self.workgroup: list[Instruction] = []
        self.taken: dict[int, int] = {}  # By space: a bit for each component of each location.
        self.claims: list[Claim] = []
        self.sizes: dict[Type, int] = {}

    def check(self) -> None:
        module, entry = self.module, self.entry
        if module.version >= V1_4 and entry.repeats:
            module.error(entry.instruction, CODE, "from SPIR-V 1.4, an entry point lists each variable once")
        for id in entry.listed:
            variable = module.find(id)
            if not variable.is_variable() or variable.function is not NO_FUNCTION:
                module.error(entry.instruction, CODE, f"{module.name(id)} is not a global variable")
            elif module.version < V1_4 and not is_passed(variable):
                message = f"before SPIR-V 1.4, only inputs and outputs are listed, not {module.name(id)}"
                module.error(entry.instruction, CODE, message)
            elif not variable.is_faulty:
                try:
                    self.check_variable(variable)
                except Invalid as invalid:
                    module.refuse(variable, CODE, invalid)
        self.check_workgroup_blocks()

    def check_variable(self, variable: Instruction) -> None:
        module, storage, type = self.module, variable.operand(0), self.module.data_type(variable)
        if storage == StorageClass.TaskPayloadWorkgroupEXT or (module.vulkan and storage in SINGLES):
            is_banked = storage == StorageClass.PushConstant and module.has(Capability.PushConstantBanksNV)
            if not is_banked:
                self.claim_single(storage, f"variable in {storage_name(storage)}", SINGLES.get(storage, ""))
        elif storage == StorageClass.Workgroup:
            self.workgroup.append(variable)
            if variable.traits.is_untyped and module.shader and not type.is_block:
                raise Invalid("an untyped Workgroup variable must be a Block")
        if type.has_built_ins or (type.opcode != op.TypeStruct and variable.has(Decoration.BuiltIn)):
            self.check_built_in(variable, storage, type)
            if module.version < V1_4 and self.entry.listed[variable.id]:
                self.check_built_in(variable, storage, type)  # It collides with itself.
        if is_passed(variable) and not module.has(Capability.MeshShadingNV):  # Its task memory is laid out.
            check_offsets(module, storage, type)
        if module.vulkan and is_passed(variable):
            self.check_passed(variable, storage, type)
        elif module.vulkan and storage == StorageClass.TileImageEXT:
            self.claim(variable, 0, 4 * variable.decoration(Decoration.Location), 1, "TileImageEXT-08723")
        if self.entry.stage == MESH and storage == StorageClass.Output:
            if type.opcode != op.TypeArray and not variable.has(Decoration.BuiltIn):
                raise Invalid("the outputs of a mesh shader are arrays")
        elif variable.has(Decoration.PerPrimitiveEXT) and module.has(Capability.MeshShadingEXT):
            if self.entry.stage == MESH or (self.entry.stage == FRAGMENT and storage != StorageClass.Input):
                raise Invalid("PerPrimitiveEXT is for the outputs of a mesh shader and the inputs of a fragment shader")

    def claim_single(self, key: int, what: str, vuid: str = "") -> None:
        if key in self.singles:
            raise Invalid(f"`{self.entry.name}` lists more than one {what}", vuid)
        self.singles.add(key)

    def check_built_in(self, variable: Instruction, storage: int, type: Type) -> None:
        if type.has_built_ins:
            if not type.is_block:
                raise Invalid(
                    f"{self.module.name(type.id)} has built-in members, so it must be a Block", "Location-04919"
                )
            if is_passed(variable):
                self.claim_single(storage, f"{storage_name(storage)} block of built-ins")
        if not self.module.vulkan:
            return
        if variable.has(Decoration.Location) or variable.has(Decoration.Component):
            raise Invalid("a built-in has no Location or Component", "Location-04915")
        for annotation in type.all_decorations() if type.has_built_ins else variable.decorations:
            if annotation.kind == Decoration.BuiltIn and is_passed(variable):
                key = annotation.value + 1 << 32 | storage
                if key in self.singles:
                    vuid = "OpEntryPoint-09658" if storage == StorageClass.Input else "OpEntryPoint-09659"
                    raise Invalid(
                        f"`{self.entry.name}` has the built-in {name_of('BuiltIn', annotation.value)} twice", vuid
                    )
                self.singles.add(key)

    def check_workgroup_blocks(self) -> None:
        module, instruction = self.module, self.entry.instruction
        blocks = [variable for variable in self.workgroup if module.data_type(variable).is_block]
        if blocks and not module.has(Capability.WorkgroupMemoryExplicitLayoutKHR):
            module.error(blocks[0], CODE, "a Workgroup block needs the capability WorkgroupMemoryExplicitLayoutKHR")
        elif blocks and not module.has(Capability.UntypedPointersKHR):
            if len(blocks) < len(self.workgroup):
                module.error(
                    instruction, CODE, "either all of an entry point's Workgroup variables are blocks, or none is"
                )
            elif len(blocks) > 1 and not all(block.has(Decoration.Aliased) for block in blocks):
                module.error(
                    instruction, CODE, "Workgroup blocks share their memory, so each must be decorated with Aliased"
                )

    def check_passed(self, variable: Instruction, storage: int, type: Type) -> None:
        stage, is_input = self.entry.stage, storage == StorageClass.Input
        if type.holds & HOLDS_NON_IEEE:
            vuid = "OpTypeFloat-10370" if type.holds & HOLDS_BFLOAT else "OpTypeFloat-10823"
            raise Invalid("an input or output holds only IEEE floating-point types", vuid)
        if stage == (VERTEX if is_input else FRAGMENT) and any(
            each.kind in INTERPOLATIONS for each in variable.decorations
        ):
            message = "the inputs of a vertex shader and the outputs of a fragment shader are not interpolated"
            raise Invalid(message, "Flat-06202" if is_input else "Flat-06201")
        if stage == FRAGMENT and is_input and not variable.has(Decoration.Flat):
            if (NUMBERS.fits(type) and type.scalar != FLOAT) or (type.is_scalar(FLOAT) and type.width == 64):
                raise Invalid(f"{self.module.describe(type)} cannot be interpolated, so it must be Flat", "Flat-04744")
        if stage & LOCATED and not variable.has(Decoration.BuiltIn):
            self.locate(variable, is_input, type)

    def locate(self, variable: Instruction, is_input: bool, type: Type) -> None:
        stage, is_patch = self.entry.stage, variable.has(Decoration.Patch)
        if variable.has(Decoration.Index) and stage != FRAGMENT:
            raise Invalid("Index is for the outputs of a fragment shader")
        if variable.has(Decoration.PerVertexKHR):
            if stage != FRAGMENT or not type.is_array():
                vuid = "PerVertexKHR-06777" if stage != FRAGMENT else "Input-06778"
                raise Invalid("PerVertexKHR is for arrays that a fragment shader takes in", vuid)
            type = type.element
        elif stage & (ARRAYED_INPUTS if is_input else CONTROL) and (stage == GEOMETRY or not is_patch):
            type = type.unarrayed()
        if type.has_built_ins:
            return
        stream = max(variable.decoration(Decoration.Stream), 0) if stage == GEOMETRY else 0
        space = 1 if is_patch else 2 if is_input else 3 + 2 * stream + (variable.decoration(Decoration.Index) == 1)
        location = variable.decoration(Decoration.Location)
        if location != UNKNOWN:
            self.place(variable, space, type, location, variable.decoration(Decoration.Component))
        elif not type.is_block:
            vuid = "Location-04917" if type.opcode == op.TypeStruct else "Location-04916"
            raise Invalid(f"{self.module.name(variable.id)} needs a Location", vuid)
        else:
            for index, member in enumerate(type.members):
                location = type.member_decoration(index, Decoration.Location)
                if location == UNKNOWN:
                    raise Invalid(f"this block has no Location, so its member {index} needs one", "Location-04919")
                self.place(variable, space, member, location, type.member_decoration(index, Decoration.Component))

    def place(self, variable: Instruction, space: int, type: Type, location: int, component: int) -> None:
        repeats = 1
        while type.opcode == op.TypeArray:
            repeats = min(repeats * max(type.count, 1), MAX_LOCATIONS)
            type = type.element
        if NUMBERS.fits(type):
            components, size = max(type.count, 1) * (2 if type.width == 64 else 1), numeric_size(type)
        else:
            size = self.size(type)
            components = 4 * size
        vuid = "OpEntryPoint-08721" if variable.operand(0) == StorageClass.Input else "OpEntryPoint-08722"
        for index in range(repeats):
            self.claim(variable, space, 4 * (location + index * size) + max(component, 0), components, vuid)

    def claim(self, variable: Instruction, space: int, first: int, count: int, vuid: str) -> None:
        end = min(first + count, 4 * MAX_LOCATIONS)
        if not 0 <= first < end:
            return
        bits, taken = (1 << end) - (1 << first), self.taken.get(space, 0)
        if shared := bits & taken:
            component = (shared & -shared).bit_length() - 1
            [owner] = [each.owner for each in self.claims if each.space == space and each.first <= component < each.end]
            names = f"{self.module.name(variable.id)} and {self.module.name(owner.id)}"
            raise Invalid(f"{names} overlap at location {component // 4} of `{self.entry.name}`", vuid)
        self.taken[space] = taken | bits
        self.claims.append(Claim(variable, space, first, end))

    def size(self, whole: Type) -> int:
        """How many locations a type takes."""
        pending = [whole]
        while pending:
            type = pending[-1]
            is_repeated = type.opcode == op.TypeArray or type.opcode == op.TypeMatrix
            parts = [type.element] if is_repeated else type.members
            waiting = [each for each in parts if each not in self.sizes]
            if waiting:
                pending += waiting
                continue
            pending.pop()
            if type.has_member_with(Decoration.Location):
                message = f"{self.module.name(type.id)} is given a Location, so its members cannot have one"
                raise Invalid(message, "Location-04918")
            if is_repeated or type.opcode == op.TypeStruct:
                self.sizes[type] = min(sum([self.sizes[each] for each in parts]) * max(type.count, 1), MAX_LOCATIONS)
            elif NUMBERS.fits(type):
                self.sizes[type] = numeric_size(type)
            else:
                raise Invalid(f"{self.module.describe(type)} cannot be given a location")
        return self.sizes[whole]


def numeric_size(type: Type) -> int:
    return 2 if type.width == 64 and type.count > 2 else 1


def check_interfaces(module: Module) -> None:
    for variable in module.variables:
        if not variable.is_faulty:
            try:
                check_listed(module, variable)
            except Invalid as invalid:
                module.refuse(variable, CODE, invalid)
    for entry in module.entry_points:
        if not entry.instruction.is_faulty:
            Interface(module, entry).check()
