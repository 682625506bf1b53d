"""Source that says beside a line what is reported there, as `// error[code]: part of the message`."""

import re

import gloam


def assert_reports_are_as_marked(path):
    text = path.read_text(encoding="utf-8")
    expected = {
        number: re.findall(r"// (\w+\[[\w-]+\]): (.*?)(?= //|$)", line)
        for number, line in enumerate(text.split("\n"), 1)
    }
    found = gloam.check(text, path=path.name)
    assert [(each.line, f"{each.severity}[{each.code}]") for each in found] == [
        (number, kind) for number, items in expected.items() for kind, _ in items
    ]
    for diagnostic in found:
        said = " ".join([diagnostic.message, diagnostic.label, *(note.message for note in diagnostic.notes)])
        assert expected[diagnostic.line].pop(0)[1] in said
