"""`--print-at` and `--break`."""

import io
import re
import shlex

import pytest
from execution import require_device

from gloam.cli import main

SOURCE = """struct Point { place: vec2f, seen: bool }
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
var<private> calls: i32;

fn square(x: u32) -> u32 {
    calls++;
    return x * x;
}

@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {
    var point = Point(vec2(f32(id.x), 0.5), true);
    var sum = 0u;
    for (var n = 0u; n < id.x; n++) {
        let term = square(n);
        sum += term;
    }
    out[id.x] = sum;
}
"""


@pytest.fixture
def gloam(tmp_path, monkeypatch, capsys):
    """Runs the shader with some options and typed commands, and gives what was said."""
    (tmp_path / "squares.wgsl").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)

    def run(options, *commands, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{command}\n" for command in commands)))
        assert main(shlex.split(f"run squares.wgsl out=zeros:20 --workgroups 2 {options}")) == status
        return "".join(capsys.readouterr())

    return run


def stops(said):
    return [int(line) for line in re.findall(r"squares.wgsl:(\d+) in \w+, invocation", said)]


def test_print_at_shows_what_is_in_scope(gloam):
    assert gloam("--print-at 17 --invocation 5").splitlines()[:-1] == [
        "squares.wgsl:17 in main, invocation (5, 0, 0)",
        "  -> out[id.x] = sum;",
        "  calls: i32 = 5",
        "  id: vec3<u32> = (5, 0, 0)",
        "  point: Point = Point(place: (5.0, 0.5), seen: true)",
        "  sum: u32 = 30",
    ]


def test_print_at_shows_each_pass_of_its_invocation_alone(gloam):
    assert re.findall(r"term: u32 = (\d+)", gloam("--print-at squares.wgsl:15 --invocation 3")) == ["0", "1", "4"]


def test_stepping(gloam):
    assert stops(gloam("--break 14 --invocation 1", "step", "s", "step", "continue")) == [14, 6, 7, 15]
    assert stops(gloam("--break 14 --invocation 1", "next", "n", "", "c")) == [14, 15, 13, 17]
    assert stops(gloam("--break square --invocation 2", "finish", "b 17", "c", "c")) == [6, 15, 6, 17]


def test_the_end_of_input_lets_the_run_finish(gloam):
    said = gloam("--break 14 --invocation 7")
    assert stops(said) == [14] and "14 30 55 91" in said


@pytest.mark.parametrize(
    "command, answer",
    [
        ("print point.place.yx", "point.place.yx: vec2<f32> = (0.5, 3.0)"),
        ("p out[id.x]", "out[id.x]: u32 = 0"),
        ("p out", "0, 0, ... 4 more]"),
        ("p", "sum: u32 = 5"),
        ("p summ", "did you mean `sum`?"),
        ("p point.z", "`Point` has no member `z`"),
        ("p sum[0]", "`u32` has no elements"),
        ("p out[20]", "index 20 is out of bounds"),
        ("p out[point]", "`point` is not an integer"),
        ("p sum + 1", "give a name"),
        ("b 4", "the nearest is on line 6"),
        ("list", "  17 ->     out[id.x] = sum;"),
        ("jump", "there is no command `jump`"),
        ("help next", "going over calls"),
    ],
)
def test_commands(gloam, command, answer):
    assert answer in gloam("--break 17 --invocation 3", command)


def test_backtrace(gloam):
    assert "#0 squares.wgsl:7 in square\n#1 squares.wgsl:14 in main\n" in gloam("--break 7 --invocation 1", "bt")


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("--print-at 14", 0, "invocation 0 did not reach a chosen line"),
        ("--print-at 14 --invocation 9,1", 0, "invocation (9, 1) did not run"),
        ("--print-at 9", 1, "no statement that can run starts on line 9"),
        ("--break sqare", 1, "did you mean `square`?"),
        ("--invocation 3", 2, "--print-at or --break"),
        ("--debug --workgroups 6", 1, "index 20 is out of bounds for `out`"),
        ("--loop-limit 3", 1, "does not seem to end"),
        ("--debug --device vulkan", 1, "only the cpu device"),
    ],
)
def test_what_cannot_be_shown_is_said(gloam, options, status, message):
    require_device("vulkan" if "vulkan" in options else "cpu")
    assert message in gloam(options, status=status)


def test_quitting_saves_nothing(gloam, tmp_path):
    assert "abandoned" in gloam("--break 17 --save out=out.npy", "quit", status=1)
    assert not (tmp_path / "out.npy").exists()
