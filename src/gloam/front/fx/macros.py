"""Macro expansion, as in C. What an expansion gives waits on a stack of runs, from which it is read again."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64, mypyc_attr

from gloam.front.fx import literals
from gloam.front.fx.lexer import Lexer, Text
from gloam.front.fx.origins import Origins
from gloam.front.fx.predefined import DYNAMIC
from gloam.front.fx.tokens import (
    CLOSE,
    COMMA,
    DOT,
    END,
    HASH,
    NAME,
    NEWLINE,
    OPEN,
    PASTE,
    STRING,
    Definition,
    Macro,
    Symbol,
    Token,
)
from gloam.source.files import NOWHERE, SourceFile, span_start
from gloam.source.limits import MAX_MACRO_DEPTH, MAX_MACRO_TOKENS, MAX_PARAMETERS

NO_ARGUMENTS: Final[list[list[Token]]] = []
END_OF_ARGUMENT: Final = Token(Symbol(NEWLINE, ""), NOWHERE, False)


@mypyc_attr(free_list_len=1)
class Run:
    """Tokens that are read before the rest of the text, while `macro` stays active. The first may be spaced anew.

    The body of a plain macro is not copied: its tokens take spans that count down from `first`, unless that is 0.
    """

    def __init__(
        self, tokens: list[Token], is_spaced: bool, macro: Macro | None, first: int, outer: Run | None
    ) -> None:
        self.tokens = tokens
        self.is_spaced = is_spaced
        self.macro = macro
        self.first = first
        self.outer = outer
        self.position: i64 = 0


class Expander(Lexer):
    """`advance` moves to the next token that is not a macro. `previous` is the span of the one before."""

    def __init__(self, origins: Origins, file: SourceFile) -> None:
        super().__init__(origins, file)
        self.kind = END
        self.previous = NOWHERE
        self.is_final = False
        self.run: Run | None = None
        self.texts = {file: self.text}
        self.renumbered: dict[SourceFile, tuple[str, int]] = {}  # By `#line`: a path, and what to add to a line.
        self.allowance = MAX_MACRO_TOKENS
        self.argument_depth = 0

    def interpret(self) -> bool:
        """Acts on a `#` or on the end of a file. False if the token is for the parser after all."""
        raise NotImplementedError

    def advance(self) -> None:
        previous = self.span
        self.read()
        macro = self.symbol.macro
        while macro is not None and not self.is_final and self._expand(macro):
            self.read()
            macro = self.symbol.macro
        self.kind = self.symbol.kind
        self.previous = previous

    def read(self) -> None:
        """Moves to the next token, without expanding it."""
        while (run := self.run) is not None:
            position = run.position
            if position < len(run.tokens):
                token = run.tokens[position]
                run.position = position + 1
                self.symbol = token.symbol
                self.span = run.first - int(position) if run.first else token.span
                self.is_spaced = token.is_spaced if position else run.is_spaced
                self.is_final = token.is_final
                return
            self.end_run(run)
        self.scan()
        while self.symbol.kind <= HASH and not self.in_directive and self.interpret():
            self.scan()
        self.is_final = False

    def end_run(self, run: Run) -> None:
        if run.macro is not None:
            run.macro.is_active = False
        self.run = run.outer

    def _put_back(self, tokens: list[Token]) -> None:
        if tokens:
            self.run = Run(tokens, tokens[0].is_spaced, None, 0, self.run)

    def token(self) -> Token:
        return Token(self.symbol, self.span, self.is_spaced, self.is_final)

    def restore(self, token: Token) -> None:
        self.symbol = token.symbol
        self.span = token.span
        self.is_spaced = token.is_spaced
        self.is_final = token.is_final

    def peek(self) -> int:
        """The kind of the token after this one."""
        current, previous = self.token(), self.previous
        self.advance()
        following = self.kind
        self.unread(current.symbol, current.span)
        self.restore(current)
        self.previous = previous
        return following

    def unread(self, symbol: Symbol, span: int) -> None:
        """Puts a token back before the current one."""
        self._put_back([Token(self.symbol, self.span, self.is_spaced, True)])
        self.symbol, self.span, self.kind = symbol, span, symbol.kind

    def _expand(self, macro: Macro) -> bool:
        """Replaces the current token, unless it turns out not to be a use of the macro."""
        if macro.is_active:
            self.is_final = True
            return False
        name = self.token()
        if macro.is_dynamic:
            site = self.origins.site(name.span)
            file = self.origins.sources.file_of(site)
            path, shift = self.renumbered.get(file, (file.path, 0))
            text = DYNAMIC[macro.name](path, file.line_of(span_start(site)) + shift)
            self._put_back(self._tokens_from(text, name))
            return True
        definition = self.definition_of(macro)
        arguments = NO_ARGUMENTS
        if macro.takes_arguments:
            self.read()
            if self.symbol.kind != OPEN:
                self._put_back([self.token()])
                self.restore(name)
                return False
            arguments = self._macro_arguments(definition, name)
            if definition.body:
                self._fit(arguments, definition, name)
        if not definition.body:
            return True
        first = self.origins.expand(macro, definition.body, name.span)
        tokens = definition.body if definition.is_plain else self._substituted(macro, definition, arguments, first)
        self._spend(len(tokens) + 1, name)
        macro.is_active = True
        self.run = Run(tokens, name.is_spaced, macro, first if definition.is_plain else 0, self.run)
        return True

    def _spend(self, amount: int, at: Token) -> None:
        self.allowance -= amount
        if self.allowance < 0:
            self.origins.stop(at.span, "limit", f"macros expand to more than {MAX_MACRO_TOKENS:,} tokens")

    def _macro_arguments(self, definition: Definition, name: Token) -> list[list[Token]]:
        arguments: list[list[Token]] = [[]]
        depth = 0
        while True:
            self.read()
            kind = self.symbol.kind
            if kind == END or kind == NEWLINE:
                self.origins.stop(name.span, "syntax", f"the arguments of the macro `{name.symbol.text}` never end")
            if depth == 0 and kind == CLOSE:
                return arguments
            is_last = definition.is_variadic and len(arguments) == len(definition.parameters)
            if depth == 0 and kind == COMMA and not is_last:
                arguments.append([])
                continue
            depth += 1 if kind == OPEN else -1 if kind == CLOSE else 0
            macro = self.symbol.macro
            self.is_final = self.is_final or (macro is not None and macro.is_active)
            arguments[-1].append(self.token())

    def _fit(self, arguments: list[list[Token]], definition: Definition, name: Token) -> None:
        wanted = len(definition.parameters)
        if len(arguments) == wanted + 1 and not arguments[-1]:
            arguments.pop()
        elif len(arguments) == wanted - 1 and definition.is_variadic:
            arguments.append([])
        if len(arguments) != wanted:
            message = f"the macro `{name.symbol.text}` takes {wanted} argument{'s' * (wanted != 1)}"
            self.origins.stop(name.span, "macro-arguments", f"{message}, but is given {len(arguments)}")

    def _substituted(
        self, macro: Macro, definition: Definition, arguments: list[list[Token]], first: int
    ) -> list[Token]:
        body = definition.body
        expanded: list[list[Token] | None] = [None] * len(arguments)
        result: list[Token] = []
        joins = False  # Whether there is something on the left for `##` to paste to.
        for index, token in enumerate(body):
            kind = token.symbol.kind
            before = body[index - 1].symbol.kind if index else END
            number = definition.uses[index]
            if kind == PASTE or (kind == HASH and macro.takes_arguments):
                continue
            if number < 0 and before != PASTE:
                result.append(Token(token.symbol, first - index, token.is_spaced))
                joins = True
                continue
            if number < 0:
                piece = [Token(token.symbol, first - index, token.is_spaced)]
            elif before == HASH:
                piece = [Token(Symbol(STRING, literals.quote(spelling(arguments[number]))), first - index, True)]
                self._spend(len(piece[0].symbol.text), piece[0])
            elif before == PASTE or (index + 1 < len(body) and body[index + 1].symbol.kind == PASTE):
                piece = arguments[number]
            else:
                piece = expanded[number] = expanded[number] or self._expanded(arguments[number])
            if before == PASTE and joins:
                self._paste(result, piece, definition.is_variadic and number == len(arguments) - 1)
            else:
                joins = len(piece) > 0
                for position, each in enumerate(piece):
                    result.append(each if position else _respaced(each, token))
            if len(result) > self.allowance:
                break
        return result

    def _paste(self, result: list[Token], piece: list[Token], is_variadic: bool) -> None:
        if piece:
            left = result.pop()
            text = left.symbol.text + piece[0].symbol.text
            self._spend(len(text), left)
            result += self._tokens_from(text, left) + piece[1:]
        elif is_variadic and result and result[-1].symbol.kind == COMMA:
            result.pop()

    def _expanded(self, argument: list[Token]) -> list[Token]:
        if all(token.symbol.macro is None for token in argument):
            return argument
        self._spend(len(argument), argument[0])
        self.argument_depth += 1
        if self.argument_depth > MAX_MACRO_DEPTH:
            self.origins.stop(argument[0].span, "limit", f"macro calls are nested more than {MAX_MACRO_DEPTH} deep")
        self._put_back(argument + [END_OF_ARGUMENT])
        result: list[Token] = []
        self.advance()
        while self.symbol is not END_OF_ARGUMENT.symbol:
            result.append(self.token())
            self.advance()
        self.argument_depth -= 1
        return result

    def _tokens_from(self, text: str, model: Token) -> list[Token]:
        """The tokens of text that is in no file, as if they stood where `model` does."""
        safe = text.replace("/*", "/ *").replace("//", "/ /") if text[0] == "/" else text
        tokens = self._line_at(Text(safe.encode("utf-8", "replace"), 0), 0)
        return [Token(token.symbol, model.span, model.is_spaced and token is tokens[0]) for token in tokens]

    def _line_at(self, text: Text, start: int) -> list[Token]:
        """The tokens up to the end of a line elsewhere."""
        current = self.token()
        saved = (self.text, self.position, self.in_directive)
        self.text, self.position, self.in_directive = text, start, True
        tokens: list[Token] = []
        self.scan()
        while self.symbol.kind != NEWLINE:
            tokens.append(Token(self.symbol, self.span, self.is_spaced))
            self.scan()
        self.text, self.position, self.in_directive = saved
        self.restore(current)
        return tokens

    def definition_of(self, macro: Macro) -> Definition:
        definition = macro.definition
        if definition is None:
            tokens = self._line_at(self.texts[macro.file], macro.start)
            definition = self._with_parameters(macro, tokens) if macro.takes_arguments else Definition([], tokens)
            macro.definition = definition
        return definition

    def _with_parameters(self, macro: Macro, tokens: list[Token]) -> Definition:
        parameters: list[Symbol] = []
        for index in range(1, len(tokens)):
            symbol, before = tokens[index].symbol, tokens[index - 1].symbol.kind
            if len(parameters) > MAX_PARAMETERS:
                self.origins.stop(macro.span, "limit", f"a macro has more than {MAX_PARAMETERS} parameters")
            if symbol.kind == CLOSE:
                return Definition(parameters, tokens[index + 1 :])
            if symbol.kind >= NAME and (before == OPEN or before == COMMA) and symbol not in parameters:
                parameters.append(symbol)
            elif symbol.kind == DOT and before != DOT:
                parameters.append(self._tokens_from("__VA_ARGS__", tokens[index])[0].symbol)
            elif symbol.kind != DOT and symbol.kind != COMMA:
                break
        self.origins.stop(macro.span, "syntax", f"the parameters of `{macro.name}` must be distinct names, then `)`")


def _respaced(token: Token, model: Token) -> Token:
    return (
        token
        if token.is_spaced == model.is_spaced
        else Token(token.symbol, token.span, model.is_spaced, token.is_final)
    )


def spelling(tokens: list[Token]) -> str:
    return "".join([" " + token.symbol.text if token.is_spaced else token.symbol.text for token in tokens]).lstrip()
