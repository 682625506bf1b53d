"""The uniforms that have a `source`. They follow from the frames so far and a seed, so that runs repeat."""

from collections.abc import Callable, Sequence
from random import Random

from gloam.front.fx.effect import Number, Uniform

FRAME_TIME = 1000 / 60  # Of a still, in milliseconds.
RAND_MAX = 32767  # As on Windows.
DATE = (2000, 1, 1)
NOON = 12 * 3600


class Moment:
    """The frame that is being drawn, counted from 0. `elapsed` includes its `duration`; both are in milliseconds."""

    def __init__(self, seed: int, size: tuple[int, int]) -> None:
        self.seed = seed
        self.size = size
        self.frame = -1
        self.duration = 0.0
        self.elapsed = 0.0
        self.head_start = 0.0  # What the timer read before the first frame.
        self.has_depth = False
        self._swings: dict[str, tuple[float, int]] = {}

    def advance(self, duration: float) -> None:
        self.frame += 1
        self.duration = duration
        self.elapsed += duration

    def value(self, uniform: Uniform, key: str) -> Sequence[Number]:
        """Asked once a frame. `key` tells the uniform from all others. No key is down, and other sources are zero."""
        supply = SOURCES.get(uniform.source)
        return supply(self, uniform, key) if supply else ()

    def _dice(self, key: str) -> Random:
        return Random(f"{self.seed} {self.frame} {key}")

    def random(self, uniform: Uniform, key: str) -> Sequence[Number]:
        (lowest,), (highest,) = _annotation(uniform, "min", 0), _annotation(uniform, "max", RAND_MAX)
        return [int(lowest) + self._dice(key).randint(0, abs(int(highest) - int(lowest)))]

    def pingpong(self, uniform: Uniform, key: str) -> Sequence[Number]:
        """A value that swings between two ends by `step` a second, slowing within `smoothing` of them; and its sign."""
        (lowest,), (highest,) = _annotation(uniform, "min", 0), _annotation(uniform, "max", 1)
        (slowest, fastest), (smoothing,) = _annotation(uniform, "step", 0, 0), _annotation(uniform, "smoothing", 0)
        spread = abs(fastest - slowest + 1) if fastest else 0
        speed = slowest + (self._dice(key).randint(0, RAND_MAX) % spread if spread else 0)
        value, direction = self._swings.get(key, (0.0, 1))
        end = highest if direction > 0 else lowest
        value += direction * max(speed - max(0, smoothing - direction * (end - value)), 0.05) * self.duration / 1000
        self._swings[key] = (end, -direction) if direction * (value - end) >= 0 else (value, direction)
        return self._swings[key]


SOURCES: dict[str, Callable[[Moment, Uniform, str], Sequence[Number]]] = {
    "frametime": lambda now, *_: [now.duration],
    "timer": lambda now, *_: [int(now.head_start + now.elapsed)],
    "framecount": lambda now, uniform, _: [now.frame % 2 == 0 if uniform.scalar == "bool" else now.frame],
    "date": lambda now, *_: [*DATE, NOON + int(now.elapsed / 1000)],
    "random": Moment.random,
    "pingpong": Moment.pingpong,
    "mousepoint": lambda now, *_: [side // 2 for side in now.size],
    "bufready_depth": lambda now, *_: [now.has_depth],
}


def _annotation(uniform: Uniform, name: str, *defaults: float) -> list[float]:
    given = uniform.annotations.get(name)
    numbers = given if isinstance(given, tuple) else [given] if isinstance(given, (int, float)) else []
    return [*(number for number in numbers if abs(number) < 2**32), *defaults][: len(defaults)]
