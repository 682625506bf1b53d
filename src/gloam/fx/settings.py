"""The values of an effect's settings, from a preset and from the user."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from gloam.front.fx.effect import Effect, Number, Uniform
from gloam.fx.notices import warn
from gloam.fx.presets import Item
from gloam.source.diagnostic import Place, refusal
from gloam.source.report import did_you_mean

Values = dict[str, list[Number]]  # The components of uniforms, by their qualified names.

LARGEST_FLOAT = float(np.finfo(np.float32).max)
# ReShade saves a uint as it would an int.
RANGES = {"float": (-LARGEST_FLOAT, LARGEST_FLOAT), "int": (-(2**31), 2**31 - 1), "uint": (-(2**31), 2**32 - 1)}
TRUTHS = {"true": 1, "false": 0}


def short_name(uniform: Uniform) -> str:
    """Presets leave out namespaces."""
    return uniform.name.rpartition("::")[2]


def preset_values(effect: Effect, section: Mapping[str, list[Item]]) -> Values:
    """As in ReShade, a key that the effect lacks is ignored, and a component that the preset lacks is zero.

    ReShade saves only the first element of an array, so the others keep their defaults.
    """
    values: Values = {}
    for uniform in effect.uniforms:
        items, count = section.get(short_name(uniform)), len(uniform.default)
        if items is None or uniform.source or uniform.annotations.get("nosave"):
            continue
        if uniform.scalar == "float" and len(items) == 2 * count and all(_is_whole(item.text) for item in items):
            message = f"`{uniform.name}` is a {uniform.type}, but has {len(items)} values"
            raise refusal(items[0].place, "setting", message, "write decimals with a point, as in 0.5")
        numbers = [_number(uniform, item.text, item.place) for item in items]
        if any(numbers[count:]):
            warn(f"{items[0].place.path}:{items[0].place.line}: `{uniform.name}` takes only the first {count} of these")
        width = count // int(uniform.type.partition("[")[2][:-1] or 1)
        numbers += [0] * (-len(numbers) % width if numbers else width)
        values[uniform.name] = [*numbers, *uniform.default[len(numbers) :]][:count]
    return values


def user_values(effects: Mapping[str, Effect], settings: Mapping[str, object], where: Place) -> dict[str, Values]:
    """For each effect, by the name of its file. A key of `settings` is `Name` or `File.fx:Name`."""
    values: dict[str, Values] = {file: {} for file in effects}
    for key, given in settings.items():
        file, uniforms = _owner(effects, key, where)
        for uniform in uniforms:
            values[file][uniform.name] = _components(uniform, given, where)
    return values


def _owner(effects: Mapping[str, Effect], key: str, where: Place) -> tuple[str, list[Uniform]]:
    qualified = re.fullmatch(r"(.+\.fx):(.*)", key, re.IGNORECASE)
    wanted, name = qualified.groups() if qualified else ("", key)
    files = [file for file in effects if wanted.casefold() in ("", file.casefold())]
    if not files:
        raise refusal(where, "setting", f"`{wanted}` is not among the effects", f"they are {', '.join(effects)}")
    matches = {
        file: [each for each in effects[file].uniforms if name in (each.name, short_name(each))] for file in files
    }
    owners = [file for file in files if matches[file]]
    if not owners:
        names = [short_name(each) for file in files for each in effects[file].uniforms]
        advice = did_you_mean(name, names) or "`gloam reflect` lists an effect's settings; a macro is given with -D"
        raise refusal(where, "setting", f"there is no setting `{name}` in {' or '.join(files)}", advice)
    if len(owners) > 1:
        advice = "say which, as " + " or ".join(f"`{file}:{name}`" for file in owners)
        raise refusal(where, "setting", f"{len(owners)} effects have a setting `{name}`", advice)
    return owners[0], matches[owners[0]]


def _components(uniform: Uniform, given: object, where: Place) -> list[Number]:
    """One number fills every component, and the label of an item in a list stands for its index."""
    count, labels = len(uniform.default), _labels(uniform)
    if isinstance(given, str) and not _is_whole(given) and given.strip().casefold() in labels:
        return [labels.index(given.strip().casefold())] * count
    texts: Sequence[object] = given.split(",") if isinstance(given, str) else np.array(given, object).ravel().tolist()
    numbers = [_number(uniform, str(text), where, is_exact=True) for text in texts]
    if len(numbers) not in (1, count):
        raise refusal(
            where, "setting", f"`{uniform.name}` is a {uniform.type}, so it cannot take {len(numbers)} values"
        )
    return numbers * (count // len(numbers))


def _labels(uniform: Uniform) -> list[str]:
    items = uniform.annotations.get("ui_items")
    return [label.strip().casefold() for label in items.rstrip("\0").split("\0")] if isinstance(items, str) else []


def _is_whole(text: str) -> bool:
    return text.strip().removeprefix("-").isdecimal()


def _number(uniform: Uniform, text: str, where: Place, is_exact: bool = False) -> Number:
    """Unless it `is_exact`, an integer loses its fraction, as ReShade reads it."""
    word = text.strip().casefold()
    try:
        number = TRUTHS[word] if word in TRUTHS else float(word)
    except ValueError:
        number = float("nan")
    lowest, highest = RANGES.get(uniform.scalar, RANGES["int"])
    is_lossy = uniform.scalar != "float" and number % 1 != 0 or uniform.scalar == "uint" and number < 0
    if not lowest <= number <= highest or (is_exact and is_lossy):
        advice = f"its choices are {', '.join(labels)}" if (labels := _labels(uniform)) else ""
        raise refusal(where, "setting", f"`{uniform.name}` is a {uniform.type}, so it cannot be `{text}`", advice)
    return number if uniform.scalar == "float" else int(number) % 2**32 if uniform.scalar == "uint" else int(number)
