"""The commands that a user can give where the debugger has stopped."""

from __future__ import annotations

from cmd import Cmd
from math import inf
from typing import TYPE_CHECKING

from gloam.devices.cpu.inspection import Unknown
from gloam.source.diagnostic import ShaderError, refusal
from gloam.source.files import span_start
from gloam.source.render import printable

if TYPE_CHECKING:
    from gloam.devices.cpu.debugger import Debugger


SHORT = {"bt": "backtrace"} | {name[0]: name for name in ("step", "next", "continue", "print", "break", "list", "quit")}


class Prompt(Cmd):
    """A command that returns true lets the shader run on."""

    prompt = "(gloam) "

    def __init__(self, debugger: Debugger) -> None:
        super().__init__()
        self.debugger = debugger

    def precmd(self, line: str) -> str:
        word, _, rest = line.strip().partition(" ")
        if word == "EOF":
            print()
        return f"{SHORT.get(word, word)} {rest}".strip() if word != "EOF" else "detach"

    def default(self, line: str) -> None:
        print(f"there is no command `{printable(line.split()[0])}`: `help` lists them")

    def do_step(self, rest: str) -> bool:
        """step (s): run to the next statement, going into calls."""
        self.debugger.stepping_depth = inf
        return True

    def do_next(self, rest: str) -> bool:
        """next (n): run to the next statement, going over calls."""
        self.debugger.stepping_depth = len(self.debugger.frames)
        return True

    def do_finish(self, rest: str) -> bool:
        """finish: run until this function has returned."""
        self.debugger.stepping_depth = len(self.debugger.frames) - 1
        return True

    def do_continue(self, rest: str) -> bool:
        """continue (c): run to the next breakpoint."""
        return True

    def do_detach(self, rest: str) -> bool:
        """detach: run to the end without stopping, as the end of input does."""
        self.debugger.breaks.clear()
        return True

    def do_quit(self, rest: str) -> None:
        """quit (q): abandon the run."""
        place = self.debugger.place(self.debugger.frames[-1])
        raise refusal(place, "debug", "the run was abandoned in the debugger")

    def do_print(self, rest: str) -> None:
        """print (p) [NAME]: show a variable or a part of one, such as points[i].x, or else all the local variables."""
        if not rest:
            self.debugger.show_variables()
            return
        try:
            print(self.debugger.inspector().show(rest))
        except Unknown as error:
            print(printable(str(error)))

    def do_backtrace(self, rest: str) -> None:
        """backtrace (bt): show the calls that led here, innermost first."""
        for depth, frame in enumerate(reversed(self.debugger.frames)):
            print(f"#{depth} {self.debugger.describe(frame)}")

    def do_break(self, rest: str) -> None:
        """break (b) LINE: also stop at a line, at FILE:LINE, or on entering a function."""
        try:
            self.debugger.breaks.update(self.debugger.statements.require(rest))
        except ShaderError as error:
            print(error)

    def do_list(self, rest: str) -> None:
        """list (l): show the source around this line."""
        span = self.debugger.frames[-1].span
        file = self.debugger.statements.sources.file_of(span)
        here = file.line_of(span_start(span))
        for line in range(max(here - 4, 1), min(here + 4, len(file.line_starts())) + 1):
            text = file.data[slice(*file.line_range(line))].decode("utf-8", "replace").rstrip()
            print(f"{line:4} {'->' if line == here else '  '} {printable(text)}")
