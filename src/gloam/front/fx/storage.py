"""The variables of a module. Each is made when code first touches it, so a module has only what it needs."""

from typing import Final

from gloam.core import textures
from gloam.core import types as core
from gloam.core.constants import Constant, Override, filled, u32
from gloam.core.layout import round_up
from gloam.core.types import ATOMICS, HANDLE, READ, U32, Array, Member, Struct, Type, Value, vector
from gloam.front.fx import effect
from gloam.front.fx.effect import Uniform, constant_names
from gloam.front.fx.resources import ROW_BYTES, Resources
from gloam.front.fx.rules import ASSEMBLE, convert
from gloam.front.fx.tree import Variable
from gloam.front.fx.types import ArrayType, DataType, Handle, Numeric
from gloam.front.program import Request
from gloam.ir.builder import Builder
from gloam.ir.module import Global, Module

BLOCK_NAME: Final = "uniforms"
STATE_SUFFIX: Final = "_state"  # Of the half of a sampler that is not its texture.


class Storage:
    """`used` has the variables that the roots can reach, and `bindings` the number of each handle among them."""

    def __init__(
        self,
        module: Module,
        resources: Resources,
        request: Request,
        used: list[Variable],
        bindings: dict[Variable, int],
    ) -> None:
        self.module = module
        self.resources = resources
        self.request = request
        self.used = used
        self.bindings = bindings
        self.globals: dict[Variable, Global] = {}
        self.settings: dict[Variable, list[Value]] = {}
        self.block: Global | None = None
        self.members: dict[Variable, Constant] = {}

    def _add(self, name: str, space: core.AddressSpace, type: Type, access: int, span: int) -> Global:
        made = Global(self.module.types, name, space, type, access, span)
        self.module.globals.append(made)
        return made

    def global_of(self, variable: Variable) -> Global:
        """Of a handle, or a `static` or `groupshared` variable."""
        made = self.globals.get(variable)
        if made is None:
            type = variable.type
            if isinstance(type, Handle):
                made = self._handle(variable, type)
            else:
                stored = self._atomic(type.ir) if variable.is_atomic else type.ir
                made = self._add(variable.name, variable.space, stored, variable.space.access, variable.span)
                made.initializer = variable.value
            self.globals[variable] = made
        return made

    def _atomic(self, type: Type) -> Type:
        if isinstance(type, Array):
            return self.module.types.array(self._atomic(type.element), type.count)
        return ATOMICS.get(type, type)

    def _handle(self, variable: Variable, type: Handle) -> Global:
        shape = f"{type.dimensions}d"
        storage = self.resources.storages.get(variable)
        if storage is not None:
            access = variable.access or core.WRITE
            stored = textures.texture(textures.STORED, shape, core.F32, storage.texture.format, access)
            return self._bound(variable, variable.name, stored, access, effect.STORAGE_GROUP)
        sampled = textures.texture(textures.SAMPLED, shape, type.texel.ir.scalar)
        made = self._bound(variable, variable.name, sampled, READ, effect.TEXTURE_GROUP)
        made.sampler = self._bound(variable, variable.name + STATE_SUFFIX, textures.SAMPLER, READ, effect.SAMPLER_GROUP)
        return made

    def _bound(self, variable: Variable, name: str, type: Type, access: int, group: int) -> Global:
        made = self._add(name, HANDLE, type, access, variable.span)
        made.group, made.binding = group, self.bindings[variable]
        return made

    def uniform(self, builder: Builder, variable: Variable, index: Value | None) -> Value:
        """The value of a uniform, or with an `index` that of one element."""
        type = variable.type
        if variable not in self.members:
            if self.resources.uniforms[variable].constant_ids:
                whole = ASSEMBLE.apply(builder, type.ir, self.setting(variable))
                return whole if index is None else builder.index(whole, index)
            self.make_block()
        assert self.block is not None
        path: list[Value] = [self.members[variable]]
        if not isinstance(type, ArrayType):
            return convert(builder, builder.load(builder.access(self.block, path)), type.ir)
        indices = [u32(each) for each in range(type.length)] if index is None else [index]
        stored = [builder.load(builder.access(self.block, path + [each])) for each in indices]
        elements = [convert(builder, each, type.element.ir) for each in stored]
        return ASSEMBLE.apply(builder, type.ir, elements) if index is None else elements[0]

    def setting(self, variable: Variable) -> list[Value]:
        """The components of a uniform that is specialised."""
        if variable not in self.settings:
            uniform = self.resources.uniforms[variable]
            named = zip(constant_names(uniform), uniform.default, uniform.constant_ids)
            self.settings[variable] = [self._component(variable, name, default, id) for name, default, id in named]
        return self.settings[variable]

    def _component(self, variable: Variable, name: str, default: effect.Number, id: int) -> Value:
        scalar = variable.type.ir.scalar
        given = self.request.constants.get(name, default)
        value = filled(scalar, given != 0 if scalar.is_bool else given)
        if self.request.freeze or name in self.request.constants:
            return value
        self.module.overrides.append(Override(scalar, name, id, value, variable.span))
        return self.module.overrides[-1]

    def make_block(self) -> None:
        """The block leaves out the members that are not used, but for the first, which anchors the rest."""
        uniforms = self.resources.uniforms
        first = next((variable for variable, uniform in uniforms.items() if uniform.offsets), None)
        if first is None:
            return
        members: list[Member] = []
        for variable in [first] + [each for each in self.used if each is not first and each.space is core.UNIFORM]:
            uniform: Uniform = uniforms[variable]
            if uniform.offsets:
                self.members[variable] = u32(len(members))
                members.append(Member(variable.name, self._stored(variable.type), uniform.offset))
        type = Struct("Uniforms", members, round_up(self.resources.block_end, ROW_BYTES), ROW_BYTES)
        self.block = self._add(BLOCK_NAME, core.UNIFORM, type, READ, first.span)
        self.block.group, self.block.binding = effect.UNIFORM_GROUP, 0

    def _stored(self, type: DataType, is_padded: bool = False) -> Type:
        """Rows and elements are four wide, which gives ReShade's layout by the natural rules of every target."""
        types = self.module.types
        if isinstance(type, ArrayType):
            return types.array(self._stored(type.element, True), type.length)
        assert isinstance(type, Numeric)
        scalar = U32 if type.ir.scalar.is_bool else type.ir.scalar
        if type.has_rows:
            return core.matrix(scalar, type.rows, 4) if type.is_float else types.array(vector(scalar, 4), type.rows)
        return vector(scalar, 4 if is_padded or type.is_matrix else type.rows)
