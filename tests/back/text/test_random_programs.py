"""Random control flow over a few variables, which is what taking SSA apart can get wrong."""

import random

import numpy as np
import pytest
from back.text import targets

import gloam

PLACES = ["a", "b", "c", "v.x", "v.y", "s.n", "s.w.x", "s.w.y", "row[a & 3]", "seen"]
FRAME = """
struct S { n: i32, w: vec2i }
@group(0) @binding(0) var<storage, read_write> io: array<i32, 12>;
var<private> seen: i32;
fn bump() -> i32 { seen += 3; return seen; }
fn peek() -> i32 { return seen; }
fn twist(p: ptr<function, array<i32, 4>>) -> i32 { (*p)[1] ^= (*p)[2] + 1; return (*p)[1]; }
@compute @workgroup_size(1) fn main() { work(io[0], vec2(io[2], 1)); }
fn work(first: i32, pair: vec2i) {
    var a = first; var b = io[1]; var c = 5; var v = pair; var s = S(io[3], v);
    var row = array(a, 2, b, 4); var fuel = 0;
    %s
    io = array(a, b, c, v.x, v.y, s.n, s.w.x, s.w.y, row[0] + row[1], row[2] + row[3], seen, fuel);
}"""


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.text = FRAME % self.block(3, [], 8)

    def value(self, depth=2):
        if not depth or self.random.random() < 0.3:
            return self.random.choice([*PLACES, *PLACES[:3], "bump()", "peek()", "twist(&row)"])
        form = self.random.choice(["(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s ^ %s)", "(%s %% %s)", "min(%s, %s + 7)"])
        return form % (self.value(depth - 1), self.value(depth - 1))

    def condition(self, depth=2):
        if not depth or self.random.random() < 0.6:
            return self.random.choice(["({} < {})", "(({} & 1) == ({} & 1))"]).format(self.value(1), self.value(1))
        return f"({self.condition(depth - 1)} {self.random.choice(['&&', '||', '&'])} {self.condition(depth - 1)})"

    def block(self, depth, jumps, most=3):
        return " ".join(self.statement(depth, jumps) for _ in range(self.random.randint(1, most)))

    def statement(self, depth, jumps):
        choose = self.random.choice
        self.count += 1
        name, first, second = f"n{self.count}", choose(PLACES), choose(PLACES)
        simple = [
            f"{first} {choose(['=', '=', '+=', '-='])} {self.value()};",
            f"{first} = {second};",
            f"{first} = {self.random.randint(0, 9)};",
            f"let {name} = {first}; {first} = {second}; {second} = {name};",
            choose(["v = v.yx;", "s.w = v;", "v = s.w;", "s = S(v.y, s.w.yx);"]),
            *[f"if {self.condition()} {{ {first} = {second}; {jump}; }}" for jump in jumps],
        ]
        if not depth or self.random.random() < 0.45:
            return choose(simple)
        kind, depth, looping = self.random.randrange(7), depth - 1, ["break", "continue"]
        if kind == 0:
            return f"if {self.condition()} {{ {self.block(depth, jumps)} }}"
        if kind == 1:
            arms = [self.block(depth, jumps) for _ in range(3)]
            return (
                f"if {self.condition()} {{ {arms[0]} }} else if {self.condition()} {{ {arms[1]} }} else {{ {arms[2]} }}"
            )
        if kind == 2:
            arms = [self.block(depth, [*jumps, "break"]) for _ in range(2)]
            return f"switch {self.value(1)} & 3 {{ case 0, 2 {{ {arms[0]} }} default {{ {arms[1]} }} }}"
        if kind == 3:
            return f"let {name} = {first}; {self.block(depth, jumps)} {second} += {name};"
        body = self.block(depth, looping)
        if kind == 4:
            return f"for (var i = 0; i < 3; i++) {{ {first} += i; {body} }}"
        if kind == 5:
            return f"while fuel < 40 && {self.condition(1)} {{ fuel++; {body} }}"
        return (
            f"loop {{ {body} continuing {{ fuel++; {self.block(0, [])} break if fuel > 40 || {self.condition(0)}; }} }}"
        )


def start():
    return np.array([3, -8, 21, 4] + [0] * 8, np.int32)


@pytest.mark.corpus
@pytest.mark.parametrize("target", targets.TARGETS)
def test_the_results_are_those_of_the_ir(target):
    shaders = [gloam.parse(Program(seed).text) for seed in range(60 if target == "msl" else 15)]
    results = [start() for _ in shaders]
    jobs = [
        (shader, "main", {(0, 0): io.view(np.uint8)}, (1, 1, 1), {})
        for shader, io in zip(shaders, results, strict=True)
    ]
    targets.run(target, jobs)
    for shader, result in zip(shaders, results, strict=True):
        assert result.tolist() == shader.run("main", {"io": start()}, device="cpu")["io"].tolist(), shader.to_wgsl()


def test_wgsl_that_is_read_back_gives_the_same_results():
    for seed in range(100, 125):
        shader = gloam.parse(Program(seed).text)
        before, after = (
            each.run("main", {"io": start()}, device="cpu")["io"] for each in (shader, gloam.parse(shader.to_wgsl()))
        )
        assert before.tolist() == after.tolist(), shader.to_wgsl()
