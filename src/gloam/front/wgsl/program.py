"""Takes WGSL through parsing and checking, and keeps the result for lowering."""

from collections.abc import Set

from gloam.front.program import Program, Request
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.declarations import check_declaration, check_directives
from gloam.front.wgsl.dependencies import in_dependency_order
from gloam.front.wgsl.features import ALL_FEATURES, known_features
from gloam.front.wgsl.lower_module import lower_module
from gloam.front.wgsl.parser import parse
from gloam.front.wgsl.pipeline import assign_ids, check_with_values, names_for, overrides_among
from gloam.front.wgsl.tree import Declaration, Function
from gloam.front.wgsl.uniformity import check_uniformity
from gloam.ir.module import Module
from gloam.source.files import SourceMap, make_span
from gloam.source.report import Reporter


def analyse(text: str | bytes, path: str, features: frozenset[str] | None) -> Program:
    """Raises ShaderError with every error that it finds."""
    sources = SourceMap()
    file = sources.add(path, text)
    if isinstance(text, str) and text.startswith("\ufeff"):  # In a file's bytes it only marks the encoding.
        message = "the text starts with a byte order mark, which browsers refuse; decode the file as `utf-8-sig`"
        Reporter(sources).stop(make_span(file.base, file.base), "syntax", message)
    checker = _start(sources, ALL_FEATURES if features is None else known_features(features))
    order = in_dependency_order(checker, checker.unit.declarations)
    for declaration in order:
        check_declaration(checker, declaration)
    assign_ids(checker)
    check_uniformity(checker, [each for each in order if isinstance(each, Function)])
    _finish(checker)
    return WgslProgram(checker)


def _start(sources: SourceMap, features: Set[str]) -> Checker:
    reporter = Reporter(sources)
    checker = Checker(parse(sources.files[0], reporter), reporter, features)
    check_directives(checker)
    return checker


def _finish(checker: Checker) -> None:
    for symbol in checker.unit.symbols:
        symbol.declaration = None  # It would close a cycle wherever a local has the name of its function.
    checker.reporter.raise_errors()


def _depends_on_pipeline(checker: Checker) -> bool:
    return bool(overrides_among(checker.unit.declarations)) or "subgroup_size_control" in checker.enabled


class WgslProgram(Program):
    def __init__(self, checker: Checker) -> None:
        functions = [each for each in checker.unit.declarations if isinstance(each, Function)]
        stages = {function.name: function.stage for function in functions if function.stage}
        reporter = checker.reporter
        super().__init__(
            [reporter.sources.files[0].path], reporter.in_order(), stages, [each.name for each in functions]
        )
        self.checker = checker

    def lower(self, request: Request) -> Module:
        checker = first = self.checker
        if request.constants or (request.freeze and _depends_on_pipeline(first)):
            checker = _start(first.reporter.sources, first.features)
            given = names_for(checker.reporter, overrides_among(first.unit.declarations), request.constants)
            check_with_values(checker, self._roots(checker, request), given, request)
            _finish(checker)
        return lower_module(checker, self._roots(checker, request), request.debug)

    def _roots(self, checker: Checker, request: Request) -> list[Declaration]:
        functions = {each.name: each for each in checker.unit.declarations if isinstance(each, Function)}
        names = list(self.stages) if request.roots is None else request.roots
        roots: list[Declaration] = [functions[name] for name in names]
        if request.declarations:
            roots += [each for each in checker.unit.declarations if not isinstance(each, Function)]
        return roots
