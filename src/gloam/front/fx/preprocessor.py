"""Directives: definitions, conditions and includes. They are acted on as the parser reads past them."""

from collections.abc import Mapping
from typing import Final

from mypy_extensions import mypyc_attr

from gloam.front.fx import literals, predefined
from gloam.front.fx.conditions import BadCondition, ConditionReader
from gloam.front.fx.includes import Found, Includes, as_utf8
from gloam.front.fx.lexer import Text
from gloam.front.fx.macros import spelling
from gloam.front.fx.origins import Origins
from gloam.front.fx.tokens import (
    END,
    GREATER,
    LESS,
    NAME,
    NEWLINE,
    STRING,
    Macro,
    Symbol,
    Token,
    describe,
    word,
)
from gloam.source.files import BYTE_ORDER_MARK, NOWHERE, SourceFile, make_span, span_start
from gloam.source.limits import MAX_INCLUDES, MAX_SOURCE_BYTES
from gloam.source.report import did_you_mean

DIRECTIVES: Final = "define undef if ifdef ifndef elif else endif include pragma error warning line".split()
OPENING_PARENTHESIS: Final = 40


@mypyc_attr(free_list_len=1)
class Branch:
    """An open `#if`."""

    def __init__(self, span: int) -> None:
        self.span = span
        self.was_taken = False
        self.has_else = False


class Suspended:
    """A file that waits for the one that it includes. `branches` counts the conditions that were open as it began."""

    def __init__(self, file: SourceFile, position: int, branches: int) -> None:
        self.file = file
        self.position = position
        self.branches = branches


class Preprocessor(ConditionReader):
    def __init__(self, origins: Origins, file: SourceFile, folders: list[str], defines: Mapping[str, str]) -> None:
        super().__init__(origins, file)
        self.includes = Includes(file.path, folders)
        self.defines = defines
        self.paths = [file.path]
        self.files: dict[tuple[int, int], SourceFile] = {}
        self.finished: set[SourceFile] = set()  # By `#pragma once`.
        self.suspended: list[Suspended] = []
        self.branches: list[Branch] = []
        self.outer_branches = 0
        self.include_count = 0
        self.bytes_read = len(file.data)
        self.predefined = origins.sources.add("<predefined>", predefined.TEXT)
        self.texts[self.predefined] = Text(predefined.TEXT, self.predefined.base)
        if defines:
            lines = [f"#define {name} {value}\n" for name, value in defines.items()]
            self._enter(origins.sources.add("<definitions>", "".join(lines)))

    def new_word(self, text: str) -> Symbol:
        """A predefined macro is defined when it is first mentioned, unless that is by the caller's definitions."""
        symbol = word(text)
        end = predefined.NAME_ENDS.get(text, 0)
        if end and text not in self.defines:
            file = self.predefined
            span = make_span(file.base + end - len(text), file.base + end)
            symbol.macro = Macro(text, span, file, end, file.data[end] == OPENING_PARENTHESIS)
            symbol.macro.is_dynamic = text in predefined.DYNAMIC
        return symbol

    def interpret(self) -> bool:
        if self.symbol.kind == END:
            return self._leave()
        if not self.is_first_on_line():
            return False
        self.in_directive = True
        self.scan()
        name, span = self.symbol.text, self.span
        if name == "define":
            self._define()
        elif name in ("if", "ifdef", "ifndef"):
            self.branches.append(Branch(span))
            self._take_branch(name, span)
        elif name in ("elif", "else", "endif"):
            self._take_branch(name, span)
        elif name == "include":
            self._include(span)
            return True
        else:
            self._other_directive(name, span)
        self._end_directive()
        return True

    def _end_directive(self) -> None:
        while self.run is not None:
            self.end_run(self.run)
        self.skip_line()
        self.in_directive = False

    def _other_directive(self, name: str, span: int) -> None:
        if name == "undef":
            if self._scan_name():
                self.symbol.macro = None
        elif name == "pragma":
            self.scan()
            if self.symbol.text == "once":
                self.finished.add(self.file)
        elif name == "error" or name == "warning":
            tokens = self._line_at(self.text, self.position)
            is_quoted = len(tokens) == 1 and tokens[0].symbol.kind == STRING
            message = literals.string(tokens[0].symbol.text) if is_quoted else spelling(tokens) or f"#{name}"
            if name == "error":
                self.origins.error(span, "error-directive", message)
                self.origins.is_incomplete = True
            else:
                self.origins.warn(span, "error-directive", message)
        elif name == "line":
            self._renumber(span)
        elif name:
            self.origins.error(span, "directive", f"`#{name}` is not a directive", did_you_mean(name, DIRECTIVES))

    def _renumber(self, span: int) -> None:
        """Only `__LINE__` and `__FILE__` follow it: errors show the text as it is."""
        self.advance()
        number = self.symbol.text
        if not number.isdecimal() or len(number) > 10:
            self.origins.error(self.span, "directive", f"expected a line number, found {describe(self.symbol)}")
            return
        self.advance()
        file = self.file
        path, _ = self.renumbered.get(file, (file.path, 0))
        path = literals.string(self.symbol.text) if self.kind == STRING else path
        self.renumbered[file] = (path, int(number) - file.line_of(span_start(span)) - 1)

    def _scan_name(self) -> bool:
        self.scan()
        if self.symbol.kind < NAME:
            self.origins.error(self.span, "directive", f"expected the name of a macro, found {describe(self.symbol)}")
        return self.symbol.kind >= NAME

    def _define(self) -> None:
        if not self._scan_name():
            return
        symbol = self.symbol
        macro = Macro(
            symbol.text, self.span, self.file, self.position, self.text.data[self.position] == OPENING_PARENTHESIS
        )
        earlier = symbol.macro
        if earlier is None:
            symbol.macro = macro
        elif self._meaning(earlier) != self._meaning(macro):
            found = self.origins.error(macro.span, "redeclared", f"the macro `{macro.name}` is already defined")
            found.note("with another meaning, here", self.origins.place(earlier.span))
            found.help(f"put it inside `#ifndef {macro.name}`, or `#undef` it first")

    def _meaning(self, macro: Macro) -> list[str]:
        definition = self.definition_of(macro)
        return [each.text for each in definition.parameters] + [""] + [each.symbol.text for each in definition.body]

    def _take_branch(self, name: str, span: int) -> None:
        """Goes on to the next text that the innermost condition lets through."""
        if len(self.branches) == self.outer_branches:
            self.origins.error(span, "directive", f"`#{name}` has no `#if` before it")
            return
        branch = self.branches[-1]
        while name != "endif":
            if branch.has_else:
                self.origins.error(span, "directive", f"`#{name}` comes after `#else`")
            branch.has_else = name == "else"
            if not branch.was_taken and self._holds(name):
                branch.was_taken = True
                return
            name = self._skip_branch()
            span = self.span
            if not name:
                return
        self.branches.pop()

    def _skip_branch(self) -> str:
        """Gives the name of the directive that ends the branch, or "" if the file ends first."""
        depth = 0
        while self.skip_to_directive():
            self.scan()
            name = self.symbol.text
            if name in ("if", "ifdef", "ifndef"):
                depth += 1
            elif depth == 0 and name in ("elif", "else", "endif"):
                return name
            elif name == "endif":
                depth -= 1
        return ""

    def _holds(self, directive: str) -> bool:
        if directive == "else":
            return True
        if directive == "ifdef" or directive == "ifndef":
            return self._scan_name() and (self.symbol.macro is None) == (directive == "ifndef")
        try:
            return self.condition()
        except BadCondition as fault:
            self.origins.error(fault.span, "directive", str(fault))
            self._end_directive()
            return False

    def exists(self, path: str) -> bool:
        return self.includes.find(path, self.file.path) is not None

    def _include(self, directive: int) -> None:
        self.advance()
        span = self.span
        name = self.symbol.text[1:-1] if self.kind == STRING else self._bracketed_name()
        self._end_directive()
        found = self.includes.find(name, self.file.path) if name else None
        if not name:
            self.origins.error(span, "directive", "`#include` needs a path in quotes")
        elif found is None:
            label = did_you_mean(name, self.includes.names_near(self.file.path))
            missing = self.origins.error(span, "missing-include", f"cannot find the file `{name}`", label)
            missing.note("\n".join(["these folders were searched:", *self.includes.searched(self.file.path)]))
            missing.help("name the folder that has it with `-I`, or `include=`")
            self.origins.is_incomplete = True
        else:
            file = self.files.get(found.identity) or self._load(found, directive)
            if file not in self.finished and not self._is_cycle(file, span):
                self._enter(file)

    def _bracketed_name(self) -> str:
        tokens: list[Token] = []
        if self.kind == LESS:
            self.read()
            while self.symbol.kind != GREATER and self.symbol.kind != NEWLINE:
                tokens.append(self.token())
                self.read()
        return spelling(tokens)

    def _load(self, found: Found, directive: int) -> SourceFile:
        self._count(found.size, directive)
        try:
            text = as_utf8(found.read())
        except OSError as error:
            self.origins.stop(directive, "file", f"cannot read `{found.path}`: {error.strerror}")
        effect = self.origins.sources.files[0]
        if 0 <= found.size - len(effect.data) <= len(BYTE_ORDER_MARK) and found.is_at(effect.path):
            return effect
        file = self.files[found.identity] = self.origins.sources.add(found.path, text)
        self.paths.append(found.path)
        self.origins.included_at[file] = directive
        return file

    def _count(self, size: int, span: int) -> None:
        if self.bytes_read + size > MAX_SOURCE_BYTES:
            self.origins.stop(span, "limit", f"the effect and what it includes pass {MAX_SOURCE_BYTES >> 20} MiB")

    def _is_cycle(self, file: SourceFile, span: int) -> bool:
        """A file may be entered again once, if there is a condition on the way that could stop it."""
        chain = [*self.suspended, Suspended(self.file, 0, self.outer_branches)]
        again = [index for index, each in enumerate(chain) if each.file is file]
        if not again or (len(again) == 1 and chain[again[0]].branches < len(self.branches)):
            return False
        found = self.origins.error(span, "include-cycle", f"`{file.path}` includes itself")
        found.note(" includes ".join([each.file.path for each in chain[again[-1] :]] + [file.path]))
        found.help("put `#pragma once` at the top of each header")
        return True

    def _enter(self, file: SourceFile) -> None:
        self._count(len(file.data), self.span)
        self.bytes_read += len(file.data)
        self.include_count += 1
        if self.include_count > MAX_INCLUDES:
            self.origins.stop(self.span, "limit", f"the effect includes files more than {MAX_INCLUDES:,} times")
        self.suspended.append(Suspended(self.file, self.position, self.outer_branches))
        if file in self.renumbered:
            del self.renumbered[file]
        if file not in self.texts:
            self.texts[file] = Text(file.data, file.base)
        self._resume(Suspended(file, 0, len(self.branches)))

    def _leave(self) -> bool:
        while len(self.branches) > self.outer_branches:
            self.origins.error(self.branches.pop().span, "directive", "this condition has no `#endif`")
        if not self.suspended:
            return False
        self._resume(self.suspended.pop())
        self.span = NOWHERE
        return True

    def _resume(self, state: Suspended) -> None:
        self.file = state.file
        self.text = self.texts[state.file]
        self.position = state.position
        self.outer_branches = state.branches
