"""Parses what describes a declaration: annotations between `<` and `>`, and states in braces."""

from collections.abc import Mapping

from gloam.front.fx import states, tokens
from gloam.front.fx.checker import flattened
from gloam.front.fx.cursor import Derailed
from gloam.front.fx.effect import Annotations
from gloam.front.fx.origins import Origins
from gloam.front.fx.resources import Resources, States, numbers
from gloam.front.fx.statements import StatementParser
from gloam.front.fx.states import State
from gloam.front.fx.tokens import NAME, SEMICOLON
from gloam.front.fx.tree import Expression, Literal, Text
from gloam.front.fx.types import BOOL, FLOAT, INT, POISON
from gloam.source.files import SourceFile
from gloam.source.report import did_you_mean


class PropertyParser(StatementParser):
    def __init__(
        self, origins: Origins, file: SourceFile, folders: list[str], defines: Mapping[str, str], specialises: bool
    ) -> None:
        super().__init__(origins, file, folders, defines)
        self.resources = Resources(origins, specialises)

    def annotations(self) -> Annotations:
        annotations: Annotations = {}
        if not self.accept(tokens.LESS):
            return annotations
        braces = self.braces
        while not self.accept(tokens.GREATER):
            if self.kind == tokens.ASSIGN or self.kind == tokens.OPEN_BRACE:
                self.origins.error(self.span, "syntax", "the annotations are not closed", "add `>` before this")
                break
            try:
                self._annotation(annotations)
            except Derailed:
                self.braces, self.nesting = braces, 0
                while self.kind != tokens.GREATER and not self.accept(SEMICOLON):
                    if self.kind == tokens.END or self.kind == tokens.OPEN_BRACE or self.is_at_declaration():
                        raise
                    self.advance()
        return annotations

    def _annotation(self, annotations: Annotations) -> None:
        if self.kind == tokens.TYPE:
            self.advance()
        span = self.span
        name = self.name("the name of an annotation, or `>`").text
        if name.startswith("__UNIFORM_") and self.kind != tokens.ASSIGN:
            self.origins.unknown(span, name, f"there is no macro `{name}`", "those of its kind are in `ReShadeUI.fxh`")
            return
        self.expect(tokens.ASSIGN, "`=`")
        value = self._annotation_value()
        if isinstance(value, Text):
            annotations.setdefault(name, value.text)
        elif isinstance(value, Literal) and value.type.components == 1:
            annotations.setdefault(name, numbers(value.value)[0])
        else:
            constants = [self.constant(item, item.type, "an annotation") for item in flattened([value])]
            found = [number for constant in constants if constant is not None for number in numbers(constant)]
            annotations.setdefault(name, found[0] if len(found) == 1 else tuple(found))
        if self.kind != tokens.GREATER:
            self.end_statement()

    def _annotation_value(self) -> Expression:
        """The last `;` may be left out after a value that has no comparison in it."""
        value = self.operators(tokens.SHIFT_PRECEDENCE)
        is_last = self.kind == tokens.GREATER and self.peek() in (tokens.ASSIGN, SEMICOLON, tokens.OPEN_BRACE)
        return value if is_last else self.infixes(value, tokens.CHOICE_PRECEDENCE)

    def states(self, table: dict[str, State], owner: str) -> States:
        """A list of states in braces, by their fields."""
        given: States = {}
        self.open_brace()
        braces = self.braces
        while not self.closes_brace():
            try:
                span = self.span
                name = self.name("the name of a state").text
                state = table.get(name)
                if state is None:
                    label = did_you_mean(name, table)
                    self.origins.error(span, "unknown-member", f"a {owner} has no state `{name}`", label)
                    raise Derailed
                self.expect(tokens.ASSIGN, "`=`")
                value = self.state_value(name, state)
                if value is not None or state.kind == states.TEXTURE or state.kind == states.SHADER:
                    given.pop(state.field, None)  # So that the order is that in which they take effect.
                    given[state.field] = value
                self.end_statement()
            except Derailed:
                self.recover(braces)
        return given

    def state_value(self, name: str, state: State) -> object:
        """None after an error."""
        span = self.span
        if state.kind == states.TEXTURE:
            return self._texture()
        number = self._state_number(name, state)
        if number is None or state.kind == states.REAL:
            return None if number is None else float(number)
        if state.kind == states.NAMED:
            for candidate, meaning in state.values.values():
                if candidate == number:
                    return meaning
            self.origins.error(span, "state", f"this is not a value of `{name}`").note(_choices(state))
            return None
        if state.kind == states.FLAG:
            return number != 0
        return int(number) & 255 if state.kind == states.BYTE else max(int(number), int(state.kind == states.SIZE))

    def _state_number(self, name: str, state: State) -> int | float | None:
        span = self.span
        word = self.symbol.text.upper() if self.kind >= NAME else ""
        if word in state.values or (word in states.NUMBERS and self.peek() == SEMICOLON):
            self.advance()
            return state.values[word][0] if word in state.values else states.NUMBERS[word]
        if state.values and self.kind == NAME and not self.symbol.globals and not self.symbol.is_namespace:
            label = did_you_mean(word, state.values)
            found = self.origins.error(span, "state", f"`{self.symbol.text}` is not a value of `{name}`", label)
            found.note(_choices(state))
            raise Derailed
        expression = self.assignment()
        type = FLOAT if state.kind == states.REAL else BOOL if state.kind == states.FLAG else INT
        value = self.constant(expression, type, f"`{name}`")
        return None if value is None else value.number

    def _texture(self) -> object:
        expression = self.assignment()
        texture = None if expression.root is None else self.resources.textures.get(expression.root)
        if texture is None and expression.type is not POISON:
            self.origins.error(expression.span, "type-mismatch", f"expected a texture, found `{expression.type.name}`")
        return texture


def _choices(state: State) -> str:
    names = {number: name for name, (number, _) in reversed(state.values.items())}
    return f"it takes {', '.join(reversed(names.values()))}"
