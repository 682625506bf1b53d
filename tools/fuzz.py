"""Fuzzes one of Gloam's parsers, and all that follows it, with atheris. Run it on the uncompiled source:

    PYTHONPATH=src python tools/fuzz.py wgsl|fx|spvasm|spv FOLDER -max_total_time=900

FOLDER keeps the inputs, which start as pieces of the project's own tests. Any exception but ShaderError is a fault.
"""

import contextlib
import random
import re
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gloam"]):
    import gloam
    import gloam.back.spirv.writer
    import gloam.front.fx.program
    import gloam.front.wgsl.program
    from gloam import spirv
    from gloam.ir.verify import verify

    spirv.validate(spirv.assemble(spirv.disassemble(gloam.parse("@fragment fn f() {}").to_spirv())))

ROOT = Path(__file__).parent.parent
TOKEN = re.compile(rb'"[^"\n]*"|[\w%]+|\s+|.', re.S)


def try_source(data, language):
    try:
        shader = gloam.parse(data, language)
        if shader.entry_points:
            verify(shader.lower())
            problems = spirv.validate(shader.to_spirv(), "vulkan1.1")
            assert not problems, problems[0]
            shader.to_spirv(freeze=True, debug=True)
            if len(data) % 4 == 0:  # The text targets would halve the rate if every input took them.
                entry = shader.entry_points[0].name
                problems = [each for each in gloam.check(shader.to_wgsl(entry)) if each.severity == "error"]
                assert not problems, problems[0]
                shader.to_msl(entry), shader.to_hlsl(entry), shader.to_glsl(entry)
    except gloam.ShaderError as error:
        str(error)


def try_binary(data):
    for problem in spirv.validate(data, "vulkan1.3" if len(data) % 8 else None):
        str(problem)
    with contextlib.suppress(gloam.ShaderError):
        spirv.assemble(spirv.disassemble(data))


def try_assembly(data):
    with contextlib.suppress(gloam.ShaderError):
        try_binary(spirv.assemble(data))


TARGETS = {
    "wgsl": lambda data: try_source(data, "wgsl"),
    "fx": lambda data: try_source(data, "fx"),
    "spvasm": try_assembly,
    "spv": try_binary,
}


def seeds(language):
    suffix = "fx" if language == "fx" else "wgsl"
    texts = [
        path.read_text(encoding="utf-8")
        for folder in ("tests", "examples")
        for path in (ROOT / folder).rglob(f"*.{suffix}")
    ]
    texts += [
        text + (ROOT / "tests/front/wgsl/buffers.wgsl").read_text()
        for text in texts
        if "emit(" in text and suffix == "wgsl"
    ]
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "src/gloam/explanations").glob("*.md"))
    texts += re.findall(rf"```{suffix}\n(.*?)```", pages, re.S)
    for text in texts:
        if language == suffix:
            yield re.sub(r" *//.*", "", text).encode()
            continue
        with contextlib.suppress(gloam.ShaderError):
            binary = gloam.parse(text).to_spirv(debug=len(text) < 1000)
            yield binary if language == "spv" else spirv.disassemble(binary).encode()


def mutator(language, donors):
    """Most mutations replace whole tokens or words, since few changes of single bytes get past a parser."""
    split = (lambda data: re.findall(rb".{4}", data, re.S)) if language == "spv" else TOKEN.findall
    vocabulary = [split(data) for data in donors]

    def mutate(data, max_size, seed):
        chance = random.Random(seed)
        pieces = split(data)
        if not pieces or chance.random() < 0.2:
            return atheris.Mutate(data, max_size)
        donor = chance.choice([pieces, chance.choice(vocabulary)])
        at, start = chance.randrange(len(pieces)), chance.randrange(len(donor))
        alike = [
            each
            for each in chance.choices(donor, k=20)
            if each[:1].isalpha() == pieces[at][:1].isalpha() and each.strip()
        ]
        if alike and chance.random() < 0.6:
            pieces[at] = alike[0]
        else:
            pieces[at : at + chance.choice([0, 1, 3, 20])] = donor[start : start + chance.choice([0, 1, 3, 20])]
        return b"".join(pieces)[:max_size]

    return mutate


def main():
    language, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    first = list(seeds(language))
    for number, data in enumerate(first):
        (folder / f"seed{number}").write_bytes(data)
    options = [f"-artifact_prefix={folder}-", "-max_len=2500", "-timeout=20", *sys.argv[3:]]
    atheris.Setup([sys.argv[0], str(folder), *options], TARGETS[language], custom_mutator=mutator(language, first))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
