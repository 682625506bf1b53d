"""Parses and checks structs, functions and global variables."""

from collections.abc import Mapping
from typing import Final

from gloam.core import types as core
from gloam.front.fx import states, tokens, tree, types
from gloam.front.fx.cursor import Derailed
from gloam.front.fx.effect import Annotations
from gloam.front.fx.endings import ends
from gloam.front.fx.origins import Origins
from gloam.front.fx.properties import PropertyParser
from gloam.front.fx.tokens import CLOSE, COLON, COMMA, OPEN, SEMICOLON, Symbol
from gloam.front.fx.tree import Function, TypeName, Variable
from gloam.front.fx.types import POISON, VOID, DataType, Field, Handle, StructType
from gloam.source.files import SourceFile
from gloam.source.limits import MAX_FX_COMPONENTS, MAX_MEMBERS, MAX_PARAMETERS, MAX_TYPE_DEPTH
from gloam.source.report import did_you_mean

STORAGE_CLASSES: Final = tree.STATIC | tree.UNIFORM | tree.GROUPSHARED
HANDLE_STATES: Final = {
    types.TEXTURE: states.TEXTURE_STATES,
    types.SAMPLER: states.SAMPLER_STATES,
    types.STORAGE: states.STORAGE_STATES,
}


class DeclarationParser(PropertyParser):
    def __init__(
        self, origins: Origins, file: SourceFile, folders: list[str], defines: Mapping[str, str], specialises: bool
    ) -> None:
        super().__init__(origins, file, folders, defines, specialises)
        self.functions: list[Function] = []

    def semantic(self) -> str:
        return self.name("a semantic").text.upper() if self.accept(COLON) else ""

    def _sized(self, element: DataType, span: int) -> DataType:
        """The type of a member or a parameter, whose name has just been read."""
        length = self.array_length()
        if length == 0:
            self.origins.error(span, "type-mismatch", "this array needs a length")
            return POISON
        return element if length < 0 else self.array_of(element, length, span)

    # Structs

    def struct(self) -> None:
        self.advance()
        span = self.span
        symbol = self.name("the name of the struct")
        fields: dict[str, Field] = {}
        self.open_brace()
        braces = self.braces
        while not self.closes_brace():
            try:
                self._fields(fields)
            except Derailed:
                self.recover(braces)
                fields[""] = Field("", POISON, 0, "", span)
        type: DataType = POISON
        if all(field.type is not POISON for field in fields.values()):
            type = StructType(self.scopes.namespace + symbol.text, list(fields.values()))
        self.limit(len(fields), MAX_MEMBERS, "members in a struct")
        self.limit(type.components, MAX_FX_COMPONENTS, "components in a value")
        self.limit(type.ir.depth, MAX_TYPE_DEPTH, "levels of nesting in a type")
        self.scopes.declare_global(symbol, TypeName(symbol.text, self.scopes.namespace, type, span))
        self.end_statement()

    def _fields(self, fields: dict[str, Field]) -> None:
        qualifiers = self.qualifiers()
        element = self.type()
        while True:
            span = self.span
            name = self.name("the name of a member").text
            type = self._sized(element, span)
            if qualifiers & (STORAGE_CLASSES | tree.CONST | tree.IN | tree.OUT):
                self.origins.error(span, "qualifier", "a member can only be qualified by how it is interpolated")
            if not type.components and type is not POISON:
                self.origins.error(span, "type-mismatch", f"a member cannot be a `{type.name}`")
                type = POISON
            if name in fields:
                self.origins.error(span, "redeclared", f"the struct already has a member `{name}`")
            fields[name] = Field(name, type, qualifiers, self.semantic(), span)
            if not self.accept(COMMA):
                self.end_statement()
                return

    # Functions

    def function_or_variables(self) -> None:
        threads, precise_count = self._function_attributes(), self.precise_count
        qualifiers = self.qualifiers()
        type = self.type()
        span = self.span
        symbol = self.name("a name")
        if self.kind == OPEN:
            function = self._function(symbol, type, span)
            function.threads, function.is_precise = threads, self.precise_count > precise_count
            self.precise_count = precise_count
            return
        self._global(symbol, type, qualifiers, span)
        while self.accept(COMMA):
            span = self.span
            self._global(self.name("a name"), type, qualifiers, span)
        self.end_statement()

    def _function_attributes(self) -> list[int]:
        threads: list[int] = []
        while self.accept(tokens.OPEN_BRACKET):
            span = self.span
            name = self.name("an attribute").text
            if name == "numthreads":
                self.expect(OPEN, "`(`")
                threads = self.threads()
                self.expect(CLOSE, "`)`")
            elif name != "shader":
                label = did_you_mean(name, ["numthreads", "shader"])
                self.origins.warn(span, "attribute", f"`[{name}]` is not an attribute, and is ignored", label)
            if self.accept(OPEN):
                self.assignment()
                self.expect(CLOSE, "`)`")
            self.expect(tokens.CLOSE_BRACKET, "`]`")
        return threads

    def threads(self) -> list[int]:
        """The size of a workgroup."""
        sizes: list[int] = []
        while len(sizes) < 3 and (not sizes or self.accept(COMMA)):
            sizes.append(self.count(self.operators(tokens.SHIFT_PRECEDENCE), "the size of a group", 65535))
        return sizes + [1] * (3 - len(sizes))

    def _function(self, symbol: Symbol, result: DataType, span: int) -> Function:
        scopes = self.scopes
        if result.ir is core.VOID and result is not VOID and result is not POISON:
            self.origins.error(span, "type-mismatch", f"a function cannot return a `{result.name}`")
            result = POISON
        scopes.slots = 0
        scopes.open()
        try:
            parameters = self._parameters()
        except Derailed:
            scopes.declare_global(symbol, TypeName(symbol.text, scopes.namespace, POISON, span))
            raise
        function = Function(symbol.text, scopes.namespace, result, span, parameters)
        function.semantic = self.semantic()
        if self.kind == SEMICOLON:
            self.unexpected("the body of the function, as FX has no forward declarations")
        function.order = len(self.functions)
        self.functions.append(function)
        scopes.declare_global(symbol, function)
        self.checker.function = function
        doubts = len(self.origins.doubtful)
        self.block(function.body)
        while len(self.origins.doubtful) > doubts:
            self.origins.doubtful.popitem()
        self.checker.function = self.checker.outside
        function.slots = scopes.slots
        scopes.close()
        if result is not VOID and result is not POISON and not ends(function.body, False):
            message = f"`{function.name}` can end without returning a value"
            self.origins.warn(span, "missing-return", message, "it then gives zero")
        return function

    def _parameters(self) -> list[Variable]:
        parameters: list[Variable] = []
        self.advance()
        if self.symbol.type is VOID and self.peek() == CLOSE:
            self.advance()
        while not self.accept(CLOSE):
            if parameters:
                self.expect(COMMA, "`,` or `)`")
            parameter = self._parameter()
            if parameters and parameters[-1].value is not None and parameter.value is None:
                self.origins.error(parameter.span, "syntax", "a parameter after one with a default needs one too")
            parameters.append(parameter)
            self.limit(len(parameters), MAX_PARAMETERS, "parameters")
        return parameters

    def _parameter(self) -> Variable:
        qualifiers = self.qualifiers()
        element = self.type()
        span = self.span
        symbol = self.name("the name of a parameter")
        type = self._sized(element, span)
        is_handle = isinstance(type, Handle) and type.kind != types.TEXTURE
        if type.ir is core.VOID and not is_handle and type is not POISON:
            self.origins.error(span, "type-mismatch", f"a parameter cannot be a `{type.name}`")
            type = POISON
        if qualifiers & STORAGE_CLASSES or (qualifiers & tree.OUT and qualifiers & tree.CONST):
            self.origins.error(span, "qualifier", "a parameter is `in`, `const`, `out` or `inout`")
        space = core.HANDLE if is_handle else core.FUNCTION
        parameter = Variable(symbol.text, "", type, span, space, self.scopes.slots)
        qualifiers = qualifiers & ~tree.OUT if is_handle else qualifiers
        parameter.qualifiers = qualifiers if qualifiers & tree.OUT else qualifiers | tree.IN
        parameter.semantic = self.semantic()
        if self.accept(tokens.ASSIGN):
            parameter.value = self.constant(self.assignment(), type, "a default argument")
            if qualifiers & tree.OUT:
                self.origins.error(span, "qualifier", "an `out` parameter cannot have a default")
        self.scopes.declare_local(symbol, parameter)
        return parameter

    # Global variables

    def _global(self, symbol: Symbol, element: DataType, qualifiers: int, span: int) -> None:
        try:
            variable = self._declared(symbol, element, qualifiers, span)
        except Derailed:
            self.scopes.declare_global(symbol, self._variable(symbol, POISON, span, core.PRIVATE))
            raise
        self.scopes.declare_global(symbol, variable)

    def _variable(self, symbol: Symbol, type: DataType, span: int, space: core.AddressSpace) -> Variable:
        return Variable(symbol.text, self.scopes.namespace, type, span, space, len(self.scopes.globals))

    def _declared(self, symbol: Symbol, element: DataType, qualifiers: int, span: int) -> Variable:
        classes = qualifiers & STORAGE_CLASSES
        if qualifiers & (tree.IN | tree.OUT) or (classes & tree.UNIFORM and classes != tree.UNIFORM):
            self.origins.error(span, "qualifier", "a global is `uniform`, `static` or `groupshared`")
        length = self.array_length()
        semantic = self.semantic()
        annotations = self.annotations()
        if isinstance(element, Handle) and length < 0:
            variable = self._variable(symbol, element, span, core.HANDLE)
            variable.semantic = semantic
            self._handle(variable, element, annotations)
            return variable
        if element.ir is core.VOID and element is not POISON and length < 0:
            self.origins.error(span, "type-mismatch", f"a variable cannot be a `{element.name}`")
            element = POISON
        if element is POISON and self.kind == tokens.OPEN_BRACE:
            raise Derailed  # It was meant for a texture, a sampler or a technique.
        type, initial = self.initialised(element, length, qualifiers, span)
        space = (
            core.WORKGROUP if classes & tree.GROUPSHARED else core.PRIVATE if classes == tree.STATIC else core.UNIFORM
        )
        value = None if initial is None else self.constant(initial, type, "the value of a global")
        is_lost = initial is not None and value is None and qualifiers & tree.CONST
        variable = self._variable(symbol, POISON if is_lost else type, span, space)
        variable.qualifiers = qualifiers
        variable.value = value
        if value is not None and value.type.has_array:
            value.name = variable.name  # For a target that declares it as a table.
        if initial is not None and space is core.WORKGROUP:
            self.origins.error(span, "qualifier", "a `groupshared` variable cannot be given a value to start with")
        if space is core.UNIFORM and variable.type is not POISON:
            self.resources.add_uniform(variable, annotations)
            self.limit(len(self.resources.uniforms), MAX_MEMBERS, "uniforms")
            self.limit(self.resources.components, MAX_FX_COMPONENTS, "components in the uniforms")
        return variable

    def _handle(self, variable: Variable, type: Handle, annotations: Annotations) -> None:
        if self.kind == tokens.ASSIGN or self.kind == OPEN:
            self.unexpected(f"the states of the {type.kind} in braces")
        given = self.states(HANDLE_STATES[type.kind], type.kind) if self.kind == tokens.OPEN_BRACE else {}
        if type.kind == types.TEXTURE:
            self.resources.add_texture(variable, type, annotations, given)
        elif type.kind == types.SAMPLER:
            self.resources.add_sampler(variable, type, annotations, given)
        else:
            self.resources.add_storage(variable, type, given)
