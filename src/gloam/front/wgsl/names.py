"""What a name stands for, and what to say when it is the wrong thing or nothing."""

from gloam.core.types import POISON, Type
from gloam.front.builtins import Builtin
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.habits import HABITS
from gloam.front.wgsl.predeclared import PREDECLARED, Enumerant, Generator
from gloam.front.wgsl.tree import Alias, Declaration, Function, Name, Structure
from gloam.source.report import did_you_mean


def resolve(name: Name) -> object:
    """A declaration, something predeclared, or None."""
    if name.declaration is None:
        name.declaration = name.symbol.declaration
        if name.declaration is None:
            return name.symbol.predeclared
    return name.declaration


def misused(checker: Checker, name: Name, wanted: str) -> Type:
    """Reports that a name is not `wanted`, such as "a type"."""
    meaning = resolve(name)
    text = name.symbol.name
    doubtful = set() if checker.function is None else checker.function.doubtful
    if (meaning is None and (name.symbol.in_broken_text or text in doubtful)) or type(meaning) is Declaration:
        checker.poisoned += 1
    elif meaning is None:
        doubtful.add(text)
        label = HABITS.get(text) or did_you_mean(text, _visible(checker, name))
        label = label or ("declare it with `var` or `let`" if name is checker.assigned else "")
        error = checker.error(name, "unknown-name", f"`{text}` is not declared", label)
        for local in _locals(checker):
            if local.name == text:
                error.note("this declaration is not in scope there", checker.place(local))
                break
    else:
        error = checker.error(name, "misused-name", f"`{text}` is {_describe(meaning)}, not {wanted}")
        if isinstance(meaning, Declaration):
            error.note(
                "it is declared here" + (", which hides the predeclared one" if text in PREDECLARED else ""),
                checker.place(meaning),
            )
    name.type = POISON
    return POISON


def _locals(checker: Checker) -> list[Declaration]:
    return [] if checker.function is None else checker.function.locals


def _visible(checker: Checker, name: Name) -> list[str]:
    in_scope = [local.name for local in _locals(checker) if local.start < name.start < local.scope_end]
    return in_scope + [symbol.name for symbol in checker.unit.symbols] + list(PREDECLARED)


def _describe(meaning: object) -> str:
    if isinstance(meaning, (Type, Generator, Alias, Structure)):
        return "a type"
    if isinstance(meaning, (Function, Builtin)):
        return "a function"
    return meaning.kind if isinstance(meaning, Enumerant) else "a value"
