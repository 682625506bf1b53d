"""Reflection as plain data, ready for JSON."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gloam.shader.reflection.interface import Reflection

if TYPE_CHECKING:
    from gloam.front.fx.effect import Effect
    from gloam.shader.translation import Translation

SCHEMA_VERSION = 1  # It rises when a key goes or changes its meaning, and not when one is added.
BINDING_KEYS = ("name", "group", "binding", "kind", "access", "type", "size")
Document = dict[str, Any]


def document_of(reflection: Reflection, effect: Effect | None, translation: Translation | None = None) -> Document:
    document: Document = {
        "schema_version": SCHEMA_VERSION,
        "entry_points": [asdict(each) for each in reflection.entry_points.values()],
        "bindings": [{key: getattr(each, key) for key in BINDING_KEYS} for each in reflection.bindings.values()],
        "overrides": [_plain(asdict(each)) for each in reflection.overrides.values()],
        "structs": [asdict(each) for each in reflection.structs.values()],
    }
    if effect is not None:
        document |= {name: _plain(getattr(effect, name), True) for name in effect._fields}
    if translation is not None:
        document["translation"] = _plain(vars(translation))
    return document


def _plain(value: object, is_declaration: bool = False) -> Any:
    """Records become dicts. A texture, a sampler or an entry point is given by its name but where it is declared."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        if not is_declaration and type(value).__name__ in ("Texture", "Sampler", "Storage", "Entry"):
            return value[0]
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item, is_declaration) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value  # JSON has no such numbers.
