"""What every front end gives back for source that checks."""

from collections.abc import Mapping
from typing import Any

from gloam.ir.module import Global, Module
from gloam.source.diagnostic import Diagnostic


class Request:
    """What to lower: entry points or other functions by name, or with no `roots` every entry point.

    `constants` fixes the overrides that it names, and `freeze` fixes the rest at their defaults. With `declarations`,
    the module also has the variables and overrides that nothing uses. The constants are as yet unchecked.
    """

    def __init__(
        self,
        roots: list[str] | None = None,
        constants: Mapping[Any, Any] | None = None,
        freeze: bool = False,
        debug: bool = False,
        declarations: bool = False,
    ) -> None:
        self.roots = roots
        self.constants: Mapping[Any, Any] = constants or {}
        self.freeze = freeze
        self.debug = debug
        self.declarations = declarations


class Program:
    """A checked tree. It never changes, so threads may lower it at once.

    `stages` has the stage of each entry point, `function_names` all that can be a root, `paths` the files read.
    """

    def __init__(
        self, paths: list[str], warnings: list[Diagnostic], stages: dict[str, str], function_names: list[str]
    ) -> None:
        self.paths = paths
        self.warnings = warnings
        self.stages = stages
        self.function_names = function_names

    def lower(self, request: Request) -> Module:
        """Raises ShaderError for what is wrong only with these roots and constants."""
        raise NotImplementedError

    def default_for(self, variable: Global) -> object:
        """What the source says to bind to a resource that a launch is not given, if anything."""
        return None
