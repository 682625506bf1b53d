"""The options that debug a shader on the cpu device."""

import argparse
from typing import Literal

from gloam.cli.options import whole_numbers
from gloam.cli.reporting import UsageError
from gloam.devices.cpu.settings import Debug


def add_debug_options(parser: argparse.ArgumentParser, chooser: str, coordinates: str, chosen: str) -> None:
    """`chooser` is the option that says which invocation to follow, and `chosen` says what its `coordinates` are."""
    group = parser.add_argument_group("debugging, on the cpu device")
    group.add_argument(
        "--debug", action="store_true", help="report accesses out of bounds, data races, division by zero and NaN"
    )
    where = "a line, FILE:LINE or the start of a function"
    group.add_argument(
        "--print-at", action="append", default=[], metavar="LINE", help=f"print the variables at {where}"
    )
    group.add_argument(
        "--break", dest="break_at", action="append", default=[], metavar="LINE", help=f"open a prompt at {where}"
    )
    group.add_argument(
        chooser,
        dest="invocation",
        type=whole_numbers,
        metavar=coordinates,
        help=f"{chosen} to follow; zeros by default",
    )
    group.add_argument(
        "--loop-limit",
        type=int,
        metavar="PASSES",
        help=f"when to take a loop as endless; {Debug.loop_limit} by default",
    )


def debug_settings(arguments: argparse.Namespace) -> Debug | Literal[False]:
    follows = arguments.print_at or arguments.break_at
    if arguments.invocation and not follows:
        raise UsageError("say where to look at that invocation, with --print-at or --break")
    if arguments.loop_limit is not None and arguments.loop_limit < 1:
        raise UsageError("--loop-limit must be at least 1")
    if not (arguments.debug or follows or arguments.loop_limit):
        return False
    invocation, loop_limit = arguments.invocation or Debug.invocation, arguments.loop_limit or Debug.loop_limit
    return Debug(arguments.debug, arguments.print_at, arguments.break_at, invocation, loop_limit)
