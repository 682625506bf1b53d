"""`gloam check --explain`. Each file of `explanations` has a `## code` section for each code of one language."""

from importlib.resources import files

from gloam.cli.reporting import UsageError
from gloam.source.report import did_you_mean


def explanations() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for page in sorted(files("gloam").joinpath("explanations").iterdir(), key=lambda page: page.name, reverse=True):
        for section in page.read_text(encoding="utf-8").split("\n## ")[1:]:
            code, _, text = section.partition("\n")
            sections.setdefault(code, []).append(text.strip())
    return sections


def explanation(code: str) -> str:
    sections = explanations()
    if code not in sections:
        raise UsageError(
            f"there is no code `{code}`; {did_you_mean(code, sections) or 'there are ' + ', '.join(sorted(sections))}"
        )
    return "\n\n".join(sections[code])
