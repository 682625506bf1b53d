"""A seeded generator of well-typed WGSL programs whose results are exact on every device.

A program reads INPUTS words and writes OUTPUTS. Its floats are always small whole numbers, so nothing is rounded. Every
leaf of an expression is a run-time value, so no operation is an error before the program runs.
"""

import random
import re

INPUTS = 8
OUTPUTS = 32
EDGES = [0, 1, 2, 3, 5, 31, 32, 33, 255, -1, -2, -7, 2**31 - 1, -(2**31), 0x55AA1234]
SCALARS = ["i32", "u32", "bool"]
VECTORS = {f"vec{count}<{scalar}>": (scalar, count) for scalar in SCALARS for count in (2, 3, 4)}
PARTS = {
    "array<i32, 3>": [("[]", "i32")],
    "array<Inner, 2>": [("[]", "Inner")],
    "Inner": [(".a", "u32"), (".b", "vec3<i32>"), (".c", "array<i32, 3>")],
    "Pair": [(".x", "i32"), (".y", "vec2<u32>"), (".z", "bool")],
}
TYPES = SCALARS * 4 + list(VECTORS) + list(PARTS)
HEADER = f"""struct Inner {{ a: u32, b: vec3<i32>, c: array<i32, 3> }}
struct Pair {{ x: i32, y: vec2<u32>, z: bool }}
struct Output {{ words: array<u32, {OUTPUTS - 16}>, inner: Inner, rest: vec4<u32> }}
@group(0) @binding(0) var<storage> input: array<i32, {INPUTS}>;
@group(0) @binding(1) var<storage, read_write> output: Output;
var<private> kept: array<Inner, 2>;
var<workgroup> pooled: Inner;
fn emit(at: u32, word: u32) {{ output.words[at] = output.words[at] * 31 + word; }}
"""
GLOBALS = [("kept", "array<Inner, 2>", True), ("pooled", "Inner", True), ("output.inner", "Inner", True)]
# In a formula, T is a value of the result's type, U one of u32 in its shape, u a u32, and B a bool in its shape. F is a
# float in its shape, and t names the type.
INTEGER_FORMULAS = """
    (T + T); (T - T); (T * T); (T / T); (T % T); (T & T); (T | T); (T ^ T); (~T); (T << U); (T >> U); abs(T); min(T, T);
    max(T, T); clamp(T, T, T); select(T, T, B); countOneBits(T); countLeadingZeros(T); countTrailingZeros(T);
    firstLeadingBit(T); firstTrailingBit(T); reverseBits(T); extractBits(T, u, u); insertBits(T, T, u, u); t(U); t(B);
    bitcast<t>(U); t(F * F + F); t(max(F, F) - abs(F)); t(floor(F * 0.25)); t(sign(F) + step(F, F))
"""
BOOL_FORMULAS = "(!T); (T & T); (T | T); (T != T); (U < U); (U >= U); (I <= I); (I > I); (I == I); (F < F); t(U)"
SCALAR_FORMULAS = {
    "bool": "(T && T); (T || T); (T && T); any(vec3(T, T, T)); all(vec2(T, T))",
    "i32": "(-T); sign(T); dot(vec2(T, T), vec2(T, T)); dot4I8Packed(u, u); unpack4xI8(u).z;"
    "t((mat2x2(F, F, F, F) * vec2(F, F)).y)",
    "u32": "pack4xU8(vec4(T, T, T, T)); pack4xI8Clamp(vec4(I, I, I, I)); dot4U8Packed(T, T); unpack4xU8(T).y",
}


def inputs_for(seed):
    chance = random.Random(-seed)
    return [chance.choice([*EDGES, chance.randint(-100, 100)]) for _ in range(INPUTS)]


def program_for(seed, folded=False):
    """With `folded`, its inputs are written into it, so that the compiler computes much of it."""
    sources = [f"i32({word})" if folded else f"input[{at}]" for at, word in enumerate(inputs_for(seed))]
    return Generator(seed, sources).module()


class Generator:
    def __init__(self, seed, sources):
        self.chance = random.Random(seed)
        self.sources = sources
        self.names = 0
        self.functions = []
        self.visible = []  # Of (text, type, whether it can be assigned).
        self.result = None

    def module(self):
        functions = [self.function() for _ in range(self.chance.randint(0, 3))]
        self.result = None
        body = self.body([], "emit(0, u32(kept[0].a) + u32(kept[1].c[2] + pooled.b.y));")
        return HEADER + "".join(functions) + f"@compute @workgroup_size(1) fn main() {body}"

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def function(self):
        name, self.result = self.name(), self.chance.choice(TYPES)
        parameters = [(self.name(), self.chance.choice(TYPES)) for _ in range(self.chance.randint(0, 2))]
        pointer = self.chance.choice([None, *TYPES[8:]]) if self.chance.random() < 0.5 else None
        declared = [f"{each}: {type}" for each, type in parameters] + [f"p: ptr<function, {pointer}>"] * bool(pointer)
        body = self.body([(*each, False) for each in parameters] + [("(*p)", pointer, True)] * bool(pointer), None)
        self.functions.append((name, [type for _, type in parameters], pointer, self.result))
        return f"fn {name}({', '.join(declared)}) -> {self.result} {body}"

    def body(self, parameters, ending):
        leaves = self.chance.sample(self.sources, 4)
        self.visible = GLOBALS + parameters + [(f"k{at}", "i32", False) for at in range(4)]
        lines = [f"let k{at} = {leaf};" for at, leaf in enumerate(leaves)]
        lines += [self.statement(3, "") for _ in range(self.chance.randint(3, 8))]
        lines += [self.emission() for _ in range(3)] + [ending or f"return {self.value(self.result, 2)};"]
        return "{\n" + "\n".join(lines) + "\n}\n"

    def block(self, depth, jumps, tail=lambda: ""):
        outer = list(self.visible)
        lines = [self.statement(depth - 1, jumps) for _ in range(self.chance.randint(0, 3))] + [tail()]
        self.visible = outer
        return "{ " + "\n".join(lines) + " }"

    def statement(self, depth, jumps):
        """`jumps` has a b if `break` is allowed, a c for `continue`, and an x if `return` is not."""
        simple = [self.declaration, self.declaration, self.assignment, self.assignment, self.assignment, self.emission]
        compound = [self.branch, self.branch, self.switch, self.counted_loop, self.open_loop, self.jump]
        make = self.chance.choice(simple + compound * (depth > 0))
        return make(depth, jumps) if make in compound else make()

    def declaration(self):
        name, type, kind = (
            self.name(),
            self.chance.choice(TYPES),
            self.chance.choice(["let", "var", "var", "zero", "&"]),
        )
        if kind == "&" and (place := self.place(type, True, False)):
            self.visible.append((f"(*{name})", type, True))
            return f"let {name} = &{place};"
        line = (
            f"var {name}: {type};" if kind == "zero" else f"{kind.replace('&', 'let')} {name} = {self.value(type, 3)};"
        )
        self.visible.append((name, type, kind in ("var", "zero")))
        return line

    def assignment(self):
        type = self.chance.choice([each for _, each, writable in self.visible if writable] + SCALARS[:2])
        is_integer = VECTORS.get(type, [type])[0] in SCALARS[:2]
        operator = self.chance.choice(["", "", "+", "*", "/", "%", "^"]) if is_integer else ""
        return f"{self.place(type, True)} {operator}= {self.value(type, 3)};"

    def emission(self):
        return f"emit({self.chance.randrange(OUTPUTS - 16)}, u32({self.value(self.chance.choice(SCALARS), 2)}));"

    def branch(self, depth, jumps):
        head = f"if {self.value('bool', 2)} {self.block(depth, jumps)}"
        rest = self.chance.choice([None, self.block, self.block, self.branch])
        return head if rest is None else f"{head} else {rest(depth - (rest == self.branch), jumps)}"

    def switch(self, depth, jumps):
        selectors = self.chance.choice([["default"], ["case 0", "case 1, 3", "default"], ["case 2, default", "case 1"]])
        head = f"switch {self.value('i32', 1)} & 3"
        return f"{head} {{ {' '.join(f'{each} {self.block(depth, jumps + chr(98))}' for each in selectors)} }}"

    def counted_loop(self, depth, jumps):
        name, count = self.name(), self.value("u32", 1)
        self.visible.append((name, "u32", False))
        body = self.block(depth, "bc" + "x" * ("x" in jumps))
        self.visible.pop()
        return f"for (var {name} = 0u; {name} < ({count} & 3); {name}++) {body}"

    def open_loop(self, depth, jumps):
        name, outer = self.name(), list(self.visible)
        early = self.declaration() + self.declaration()
        body = self.block(depth, "bc" + "x" * ("x" in jumps))
        continuing = self.block(depth - 1, "x", lambda: f"{name}++; break if {name} > 2 || {self.value('bool', 1)};")
        self.visible = outer
        return f"var {name} = 0; loop {{ {early} {body} continuing {continuing} }}"

    def jump(self, depth, jumps):
        leave = f"return {self.value(self.result, 1) if self.result else ''}"
        options = (
            ["break"] * ("b" in jumps)
            + ["continue"] * ("c" in jumps)
            + [leave] * ("x" not in jumps and bool(self.result))
        )
        if not options:
            return self.emission()
        return f"if {self.value('bool', 2)} {self.block(1, jumps, lambda: self.chance.choice(options) + ';')}"

    def paths(self, text, type, components):
        yield text, type
        for step, part in PARTS.get(type, []):
            yield from self.paths(text + step, part, components)
        if type in VECTORS and components:
            yield (
                text + self.chance.choice(["[]", "." + "xyzw"[self.chance.randrange(VECTORS[type][1])]]),
                VECTORS[type][0],
            )

    def place(self, type, writable, components=True):
        roots = [(text, each) for text, each, can_write in self.visible if can_write or not writable]
        found = [path for root in roots for path, each in self.paths(*root, components) if each == type]
        text = self.chance.choice(found[-6:] + found) if found else ""
        while "[]" in text:
            text = text.replace(
                "[]", self.chance.choice(["[0]", "[1]", f"[k{self.chance.randrange(4)} & 1]", "[k0]"]), 1
            )
        return text

    def value(self, type, depth):
        roll = self.chance.random()
        callable_here = [each for each in self.functions if each[3] == type]
        if depth > 0 and roll < 0.3 and callable_here and (call := self.call(*self.chance.choice(callable_here)[:3])):
            return call
        if (depth <= 0 or roll < 0.4 or type in PARTS) and roll < 0.85 and (place := self.place(type, False)):
            return place
        if type in PARTS:
            parts = PARTS[type] * (int(type[-2]) if type.startswith("array") else 1)
            return f"{type}({', '.join(self.value(part, depth - 1) for _, part in parts)})"
        scalar, count = VECTORS.get(type, (type, 1))
        if depth <= 0:
            return f"{type}({scalar}(k{self.chance.randrange(4)}))"
        if count > 1 and roll > 0.85:
            return f"vec4({self.value(f'vec3<{scalar}>', depth - 1)}, {self.value(scalar, depth - 1)})." + "".join(
                self.chance.choices("xyzw", k=count)
            )
        formulas = (BOOL_FORMULAS if scalar == "bool" else INTEGER_FORMULAS).split(";")
        formula = self.chance.choice(formulas + SCALAR_FORMULAS.get(type, formulas[0]).split(";") * 2).strip()
        return re.sub(r"\b[TUIBFut]\b", lambda match: self.operand(match[0], type, count, depth - 1), formula)

    def operand(self, letter, type, count, depth):
        shaped = (f"vec{count}<{{}}>" if count > 1 else "{}").format
        if letter == "t":
            return type
        if letter == "F":
            return f"{shaped('f32')}({self.value(shaped('i32'), depth)} % 50)"
        return self.value(
            {"T": type, "U": shaped("u32"), "I": shaped("i32"), "B": shaped("bool"), "u": "u32"}[letter], depth
        )

    def call(self, name, parameters, pointer):
        arguments = [self.value(type, 0) for type in parameters]
        if pointer:
            outer, self.visible = self.visible, [each for each in self.visible if each[0].startswith("n")]
            place = self.place(pointer, True, False)
            self.visible = outer
            if not place:
                return ""
            arguments.append(f"&{place}")
        return f"{name}({', '.join(arguments)})"
