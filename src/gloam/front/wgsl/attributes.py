"""Where each attribute may stand and what it takes, and the diagnostic filters that some of them are."""

from typing import Final

from gloam.core.types import I32, POISON, U32
from gloam.front.wgsl import expressions
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import make_concrete
from gloam.front.wgsl.tree import CONST, Attribute, Word
from gloam.source.diagnostic import WARNING
from gloam.source.report import did_you_mean

FUNCTION: Final = "a function"
MEMBER: Final = "a struct's member"
STAGE_VALUE: Final = "an entry point's parameter or result"
RESOURCE: Final = "a resource variable"
OVERRIDE: Final = "an override"
STATEMENT: Final = "a block, `if`, `switch` or loop"
ELSEWHERE: Final = ""

# The places that take each attribute, and the least and the most arguments that it has.
ATTRIBUTES: Final[dict[str, tuple[tuple[str, ...], int, int]]] = {
    "align": ((MEMBER,), 1, 1),
    "binding": ((RESOURCE,), 1, 1),
    "blend_src": ((MEMBER,), 1, 1),
    "builtin": ((MEMBER, STAGE_VALUE), 1, 2),
    "compute": ((FUNCTION,), 0, 0),
    "diagnostic": ((FUNCTION, STATEMENT), 2, 2),
    "fragment": ((FUNCTION,), 0, 0),
    "group": ((RESOURCE,), 1, 1),
    "id": ((OVERRIDE,), 1, 1),
    "interpolate": ((MEMBER, STAGE_VALUE), 1, 2),
    "invariant": ((MEMBER, STAGE_VALUE), 0, 0),
    "location": ((MEMBER, STAGE_VALUE), 1, 1),
    "must_use": ((FUNCTION,), 0, 0),
    "size": ((MEMBER,), 1, 1),
    "subgroup_size": ((FUNCTION,), 1, 1),
    "vertex": ((FUNCTION,), 0, 0),
    "workgroup_size": ((FUNCTION,), 1, 3),
}
SEVERITIES: Final = ("error", "warning", "info", "off")
NONE_FOUND: Final[dict[str, Attribute]] = {}


def sort_attributes(checker: Checker, attributes: list[Attribute], place: str) -> dict[str, Attribute]:
    """Those that are well formed and belong in `place`, by name. The others are reported."""
    if not attributes:
        return NONE_FOUND
    found: dict[str, Attribute] = {}
    for attribute in attributes:
        name = attribute.text
        row = ATTRIBUTES.get(name)
        if row is None:
            checker.error(attribute, "attribute", f"there is no attribute `@{name}`", did_you_mean(name, ATTRIBUTES))
            continue
        places, least, most = row
        if place not in places:
            checker.error(
                attribute, "attribute", f"`@{name}` cannot stand here", f"it belongs on {' or '.join(places)}"
            )
        elif not least <= len(attribute.arguments) + len(attribute.words) <= most:
            count = str(least) if least == most else f"{least} to {most}"
            checker.error(attribute, "attribute", f"`@{name}` takes {count} argument{'s' * (most != 1)}")
        elif name in found and name != "diagnostic":
            checker.error(attribute, "attribute", f"`@{name}` is given twice", "remove this one")
        else:
            found[name] = attribute
    return found


def integer_argument(checker: Checker, attribute: Attribute | None, low: int, high: int = 0xFFFFFFFF) -> int:
    """The value of an attribute's argument, or -1 if it is absent or wrong."""
    if attribute is None:
        return -1
    argument = attribute.arguments[0]
    expressions.check_value(checker, argument)
    type = make_concrete(checker, argument)
    if type is POISON:
        return -1
    if type is not I32 and type is not U32:
        code, fault = "type-mismatch", f"i32 or u32, but this is {type.name}"
    elif argument.stage != CONST or argument.value is None:
        code, fault = "not-constant", "a const-expression"
    elif not low <= argument.value.integer <= high:
        bounds = f"at least {low}" if argument.value.integer < low else f"at most {high}"
        code, fault = "out-of-range", f"{bounds}, but this is {argument.value.integer}"
    else:
        return argument.value.integer
    checker.reject(argument, code, f"the argument of `@{attribute.text}` must be {fault}")
    return -1


def is_one_of(checker: Checker, word: Word, allowed: tuple[str, ...], what: str, code: str = "attribute") -> bool:
    if word.text not in allowed:
        label = did_you_mean(word.text, allowed) or f"choose from {', '.join(allowed)}"
        checker.error(word, code, f"`{word.text}` is not {what}", label)
    return word.text in allowed


def apply_filters(checker: Checker, attributes: list[Attribute], may_repeat: bool = False) -> None:
    """Replaces `checker.severities` as the `diagnostic` attributes or directives say."""
    given: dict[str, str] = {}
    for attribute in attributes:
        if attribute.text != "diagnostic" or len(attribute.words) != 2:
            continue
        severity, rule = attribute.words
        if not is_one_of(checker, severity, SEVERITIES, "a severity", "diagnostic-filter"):
            continue
        if rule.text in given and (given[rule.text] != severity.text or not may_repeat):
            checker.error(
                attribute, "diagnostic-filter", f"`{rule.text}` already has the severity `{given[rule.text]}` here"
            )
        elif rule.text not in checker.severities and "." not in rule.text and checker.reporter.takes_warnings():
            label = did_you_mean(rule.text, checker.severities)
            checker.reporter.report(WARNING, rule.span, "diagnostic-filter", f"there is no rule `{rule.text}`", label)
        given[rule.text] = severity.text
    checker.severities = {rule: given.get(rule, severity) for rule, severity in checker.severities.items()}
