"""Parses the top level of an effect, with its namespaces, techniques and passes."""

from collections.abc import Mapping
from typing import Final

from gloam.core.layout import round_up
from gloam.front.fx import states, tokens
from gloam.front.fx.cursor import Derailed, Unclosed
from gloam.front.fx.declarations import DeclarationParser
from gloam.front.fx.effect import Effect, Entry, Pass, Stencil, Target, Technique
from gloam.front.fx.hints import elsewhere
from gloam.front.fx.linking import Linker, Stage
from gloam.front.fx.origins import Origins
from gloam.front.fx.resources import ROW_BYTES, States
from gloam.front.fx.states import MAX_TARGETS, PASS_STATES, State
from gloam.front.fx.tokens import NAME
from gloam.front.fx.tree import Function
from gloam.front.fx.types import POISON
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX
from gloam.source.files import SourceFile
from gloam.source.limits import MAX_STATEMENT_DEPTH
from gloam.source.report import did_you_mean

STATEMENT_STARTS: Final = (tokens.IF, tokens.ELSE, tokens.FOR, tokens.WHILE, tokens.DO, tokens.SWITCH, tokens.RETURN)
AFTER_VARIABLE: Final = (tokens.ASSIGN, tokens.COMPOUND_ASSIGN, tokens.DOT, tokens.STEP)


class EffectParser(DeclarationParser):
    def __init__(
        self, origins: Origins, file: SourceFile, folders: list[str], defines: Mapping[str, str], specialises: bool
    ) -> None:
        super().__init__(origins, file, folders, defines, specialises)
        self.linker = Linker(origins)
        self.entries: dict[Stage, Entry] = {}
        self.techniques: list[Technique] = []

    def parse(self) -> None:
        self.advance()
        while self.kind != tokens.END:
            self._declaration()
        self.linker.settle()

    def describe(self, size: tuple[int, int]) -> Effect:
        """Of an effect that has no errors."""
        resources = self.resources
        for stage, entry in self.entries.items():
            for variable, binding in stage.bindings.items():
                if variable in resources.samplers:
                    entry.samplers[binding] = resources.samplers[variable]
                else:
                    entry.storages[binding] = resources.storages[variable]
        return Effect(
            size,
            round_up(resources.block_end, ROW_BYTES),
            list(resources.uniforms.values()),
            list(resources.textures.values()),
            list(resources.samplers.values()),
            list(resources.storages.values()),
            list(self.entries.values()),
            self.techniques,
        )

    def _declaration(self) -> None:
        braces, namespace = self.braces, self.scopes.namespace
        try:
            if self.kind == tokens.NAMESPACE:
                self._namespace()
            elif self.kind == tokens.STRUCT:
                self.struct()
            elif self.kind == tokens.TECHNIQUE:
                self._technique()
            elif self.kind in STATEMENT_STARTS or (self.kind == NAME and self.peek() in AFTER_VARIABLE):
                self._stray_statements()
            elif not self.accept(tokens.SEMICOLON):
                self.function_or_variables()
        except Derailed:
            self.recover(braces, True)
            self._leave_function(braces)
        except Unclosed:
            self._leave_function(braces)
        self.scopes.namespace = namespace

    def _leave_function(self, braces: int) -> None:
        self.braces = braces
        self.nesting = self.depth = self.exits = 0
        self.checker.function = self.checker.outside
        self.checker.loops.clear()
        self.scopes.close_to(self.scopes.top_level)

    def _stray_statements(self) -> None:
        """They are most often the rest of a function that ended early, so all of that is passed over."""
        label = "is there a `}` too many before it?" if self.functions else ""
        self.origins.error(self.span, "syntax", "this statement is outside any function", label)
        braces = self.braces
        while self.kind != tokens.END and not self.is_at_declaration():
            is_last = self.kind == tokens.CLOSE_BRACE and self.braces == braces
            self.skip(braces)
            if is_last:
                break
        self.braces = braces

    def _namespace(self) -> None:
        self.advance()
        symbol = self.name("the name of the namespace")
        symbol.is_namespace = True
        self.open_brace()
        self.limit(self.braces, MAX_STATEMENT_DEPTH, "levels of nesting")
        self.scopes.namespace += symbol.text + "::"
        while not self.closes_brace():
            self._declaration()

    def _technique(self) -> None:
        self.advance()
        technique = Technique(self.name("the name of the technique").text, self.annotations(), [])
        self.open_brace()
        while not self.closes_brace():
            span = self.span
            self.expect(tokens.PASS, "`pass`")
            name = self.name("a name").text if self.kind == NAME else ""
            errors = self.origins.error_count + self.origins.unsaid
            given = self.states(PASS_STATES, "pass")
            if self.origins.error_count + self.origins.unsaid == errors and None not in given.values():
                technique.passes.append(self._pass(name, _by_record(given), span))
        self.techniques.append(technique)

    def state_value(self, name: str, state: State) -> object:
        if state.kind != states.SHADER:
            return super().state_value(name, state)
        if self.symbol.text == "compile" and self.peek() == NAME:
            self.unexpected("the name of a function and nothing else")
        self.qualify()
        qualifier, span = self.take_qualifier(), self.span
        symbol = self.name("the name of a function")
        threads: list[int] = []
        if self.accept(tokens.LESS):
            threads = self.threads()
            self.expect(tokens.GREATER, "`>`")
        function = self._shader(symbol, qualifier, span)
        if function is None:
            return None
        stage = state.field.partition(".")[2]
        return self.linker.stage(function, stage, threads or function.threads or [1, 1, 1] if stage == COMPUTE else [])

    def _shader(self, symbol: tokens.Symbol, qualifier: str, span: int) -> Function | None:
        functions = self.scopes.functions(symbol, qualifier)
        if not functions:
            other = self.scopes.find(symbol, qualifier)
            if other is None or other.type is not POISON:
                label = elsewhere(symbol) or did_you_mean(symbol.text, self.scopes.names(qualifier, Function))
                self.origins.unknown(span, symbol.text, f"there is no function `{qualifier}{symbol.text}`", label)
            return None
        if len(functions) > 1:
            nearest = max([self.scopes.nearness(each, qualifier) for each in functions])
            functions = [each for each in functions if self.scopes.nearness(each, qualifier) == nearest]
        if len(functions) > 1 and functions[-1].name == functions[-2].name:
            self.origins.error(span, "ambiguous-call", f"`{symbol.text}` is overloaded, so it cannot be a shader")
        return functions[-1]

    def _entry(self, stage: Stage | None) -> Entry | None:
        if stage is None:
            return None
        if stage not in self.entries:
            self.entries[stage] = Entry(stage.name, stage.stage, {}, {}, tuple(stage.threads))
        return self.entries[stage]

    def _pass(self, name: str, records: dict[str, States], span: int) -> Pass:
        shaders: dict[str, Stage] = records.get("shader", {})
        if VERTEX in shaders and FRAGMENT in shaders and COMPUTE not in shaders:
            shaders[FRAGMENT] = self.linker.connect(shaders[VERTEX], shaders[FRAGMENT])
        vertex, pixel, compute = [self._entry(shaders.get(stage)) for stage in (VERTEX, FRAGMENT, COMPUTE)]
        own = records.get("pass", {})
        if compute is not None:
            dispatch = records.get("dispatch", {})
            counts = (dispatch.get("x", 0), dispatch.get("y", 0), dispatch.get("z", 1))
            if not counts[0] or not counts[1]:
                self.origins.error(span, "state", "a compute pass needs `DispatchSizeX` and `DispatchSizeY`")
            if len(shaders) > 1:
                self.origins.warn(span, "state", "this pass has a compute shader, so its other shaders are ignored")
            return Pass(name, None, None, compute, [], None, counts, **own)
        stencil = records.get("stencil", {})
        stenciled = Stencil(**stencil) if stencil.pop("enable", False) else None
        made = Pass(name, vertex, pixel, None, _targets(records), stenciled, (), **own)
        if vertex is None:
            self.origins.error(span, "state", "a pass needs a `VertexShader` or a `ComputeShader`")
            return made
        shaders[VERTEX].draws_points |= made.topology == "point-list"
        self._check_targets(made, list(shaders.values()), span)
        return made

    def _check_targets(self, made: Pass, stages: list[Stage], span: int) -> None:
        textures = [target.texture for target in made.targets if target.texture is not None]
        samplers = self.resources.samplers
        for texture in textures:
            if texture.semantic or texture.dimensions != 2:
                self.origins.error(span, "state", f"`{texture.name}` cannot be a target: it is the host's, or not 2D")
            elif (texture.width, texture.height) != (textures[0].width, textures[0].height):
                self.origins.error(
                    span, "state", f"the targets `{textures[0].name}` and `{texture.name}` differ in size"
                )
            elif made.srgb_write and texture.format != "rgba8unorm":
                self.origins.error(span, "state", f"only RGBA8 can be written as sRGB, and `{texture.name}` is not")
            if any(
                each in samplers and samplers[each].texture is texture for stage in stages for each in stage.globals
            ):
                message = f"this pass reads `{texture.name}` while it draws to it"
                self.origins.warn(span, "state", message, "what it reads is undefined")


def _by_record(given: States) -> dict[str, States]:
    records: dict[str, States] = {}
    for key, value in given.items():
        record, _, field = key.partition(".")
        for each in [str(index) for index in range(MAX_TARGETS)] if record == "all" else [record]:
            records.setdefault(each, {})[field] = value & 15 if field == "write_mask" and each.isdigit() else value
    return records


def _targets(records: dict[str, States]) -> list[Target]:
    drawn = sorted([int(key) for key, record in records.items() if "texture" in record]) or [0]
    given = [records.get(str(index), {}) for index in drawn]
    return [Target(index, record.pop("texture", None), **record) for index, record in zip(drawn, given)]
