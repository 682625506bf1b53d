"""Replaces one token of a real shader at a time, and compares Gloam's verdict with Tint's.

Half of the replacements are of the token's own kind, so that many get past the parser. What both accept is compiled.
"""

import argparse
import random
import re
from collections import Counter

from measuring import shaders_in
from wgsl_peers import Peer

import gloam

TOKEN = re.compile(
    r"//[^\n]*|/\*.*?\*/|([^\W\d]\w*)|(\.?\d[\w.]*)|(->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S)", re.S
)


def tokens_of(text):
    return [match for match in TOKEN.finditer(text) if match.lastindex]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--tries", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    shaders = [
        (path, text, tokens) for path, text in shaders_in(arguments.folder).items() if (tokens := tokens_of(text))
    ]
    tint = Peer("Tint")
    counts = Counter()
    for _ in range(arguments.tries):
        path, text, tokens = chance.choice(shaders)
        old = chance.choice(tokens)
        donors = chance.choice([tokens, chance.choice(shaders)[2]])
        alike = [each for each in chance.choices(donors, k=50) if each.lastindex == old.lastindex and each[0] != old[0]]
        new = (alike if alike and chance.random() < 0.5 else chance.choices(donors))[0][0]
        changed = f"{text[: old.start()]} {new} {text[old.end() :]}"
        theirs = tint.check(changed)[0]
        ours = [each for each in gloam.check(changed) if each.severity == "error"]
        counts["valid"] += theirs == ""
        if theirs is None or bool(theirs) != bool(ours):
            counts["differ"] += 1
            line = text.count("\n", 0, old.start())
            print(f"{path}:{line + 1}: `{old[0]}` to `{new}` in `{text.split(chr(10))[line].strip()[:150]}`")
            print("   ", repr(ours[0]) if ours else " ".join((theirs or "Tint died").split())[:200])
        elif not ours and (shader := gloam.parse(changed)).entry_points:
            shader.to_spirv()
    agreed = arguments.tries - counts["differ"]
    print(
        f"{agreed} of {arguments.tries} verdicts agree ({agreed / arguments.tries:.3%}); Tint accepts {counts['valid']}"
    )


if __name__ == "__main__":
    main()
