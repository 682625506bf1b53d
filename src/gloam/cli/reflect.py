"""`gloam reflect`."""

import argparse
import json
from collections.abc import Iterable, Iterator, Sequence

from gloam.cli.options import add_source_options, load_shader
from gloam.shader.files import write_output
from gloam.shader.reflection.document import Document, document_of
from gloam.source.render import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the source, or - for standard input")
    parser.add_argument("--format", choices=["table", "json"], default="table")
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> int:
    shader = load_shader(arguments, arguments.file)
    document = document_of(shader.reflection, shader.effect)
    tables = "\n".join(filter(None, _tables(document))) or "There are no entry points, bindings or structs.\n"
    write_output("-", json_bytes(document) if arguments.format == "json" else tables.encode(errors="replace"))
    return 0


def json_bytes(document: Document) -> bytes:
    return json.dumps(document, indent=2).encode() + b"\n"


def _tables(document: Document) -> Iterator[str]:
    for entry in document["entry_points"]:
        rows = [
            (role, each["name"], each["type"], _place(each))
            for role in ("input", "output")
            for each in entry[f"{role}s"]
        ]
        sizes = ", ".join("computed" if size is None else str(size) for size in entry["workgroup_size"] or [])
        notes = {"workgroup size": sizes, "uses": ", ".join(entry["bindings"])}
        heading = f"{entry['stage']} {printable(entry['name'])}\n"
        yield heading + _columns(rows) + _columns([row for row in notes.items() if row[1]])
    yield _table("bindings", document["bindings"], "group binding name kind access type size")
    overrides = [each | {"default": "computed"} if each["is_derived"] else each for each in document["overrides"]]
    yield _table("overrides", overrides, "id name type default")
    for struct in document["structs"]:
        title = f"struct {struct['name']}: size {struct['size']}, alignment {struct['alignment']}"
        yield _table(title, struct["members"], "offset size padding name type")
    if "techniques" in document:
        yield from _effect_tables(document)


def _place(varying: Document) -> str:
    if varying["builtin"]:
        return f"builtin {varying['builtin']}"
    unusual = [
        varying[key] for key in ("interpolation", "sampling") if varying[key] not in (None, "perspective", "center")
    ]
    source = [] if varying["blend_source"] is None else [f"blend source {varying['blend_source']}"]
    return ", ".join([f"location {varying['location']}", *unusual, *source])


def _effect_tables(document: Document) -> Iterator[str]:
    yield _table("uniforms", map(_uniform, document["uniforms"]), "name type default range label source")
    textures = [
        {"name": each["name"], "source": each["semantic"]}
        if each["semantic"]
        else each
        | {
            "size": "x".join(str(each[side]) for side in ("width", "height", "depth")[: each["dimensions"]]),
            "source": each["annotations"].get("source"),
        }
        for each in document["textures"]
    ]
    yield _table("textures", textures, "name size format levels source")
    for technique in document["techniques"]:
        label = technique["annotations"].get("ui_label")
        passes = [_pass(number, each) for number, each in enumerate(technique["passes"], 1)]
        title = f"technique {technique['name']}" + (f": {label}" if label else "")
        yield _table(title, passes, "pass vertex pixel compute dispatch targets")


def _uniform(uniform: Document) -> Document:
    notes = uniform["annotations"]
    limits = f"{_cell(notes.get('ui_min'))} to {_cell(notes.get('ui_max'))}".strip()
    choices = " | ".join(filter(None, str(notes.get("ui_items", "")).split("\0")))
    shown = {"range": choices or (limits if limits != "to" else None), "label": notes.get("ui_label")}
    return uniform | shown | ({"default": None} if uniform["source"] else {})


def _pass(number: int, described: Document) -> Document:
    targets = [target["texture"] or "the back buffer" for target in described["targets"]]
    return described | {"pass": described["name"] or number, "targets": targets}


def _table(title: str, records: Iterable[Document], keys: str) -> str:
    """Nothing if there are no records. A column that would be empty is left out."""
    listed = list(records)
    shown = [key for key in keys.split() if any(_cell(record.get(key)) for record in listed)]
    return (
        f"{printable(title)}\n" + _columns([shown, *[[each.get(key) for key in shown] for each in listed]])
        if listed
        else ""
    )


def _columns(rows: Sequence[Sequence[object]]) -> str:
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def _cell(value: object) -> str:
    if isinstance(value, (list, tuple)):
        return ", ".join(map(_cell, value))
    if isinstance(value, (bool, float)):
        return f"{value:g}" if isinstance(value, float) else str(value).lower()
    return "" if value is None else printable(" ".join(str(value).split()))
