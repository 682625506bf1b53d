"""Runs the frames that a still needs before the one that is shown, as if a game had stood on it for a while.

History is compared at frames ever further apart. Where it decays towards a value, the error left after 1.5n frames is
about the change since frame n to the power of 1.5, so a loose tolerance gives a tight result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gloam.fx.faults import warn
from gloam.fx.renderer import Pixels, Renderer
from gloam.fx.sources import FRAME_TIME

MOST_FRAMES = 900
TOLERANCE = 0.01  # Of a channel's largest value.
FULL_TOLERANCE_FRAME = 100  # Before it the tolerance is less, since a slow drift has had no time to show.
# History that holds noise or a clock never rests, so from this frame on it is enough that the picture does, by parts.
PICTURE_FRAME = 90
PICTURE_TOLERANCE = 0.2 / 255


def settle(renderer: Renderer, pixels: Pixels, on_frame: Callable[[], object]) -> None:
    def draw_until(count: int) -> None:
        while renderer.moment.frame + 1 < count:
            renderer.draw(pixels, FRAME_TIME, is_shown=False)
            on_frame()

    plan, lasting = renderer.plan, [choice for choice in renderer.running if choice.timeout == np.inf]
    if not lasting:
        return
    # A technique that times out and leaves nothing behind, such as a banner, need not run at all.
    kept = plan.influences - {plan.surfaces.back}
    renderer.running = [
        choice
        for choice in renderer.running
        if choice in lasting or any(kept.intersection(step.writes) for step in plan.steps[choice])
    ]
    count = 0
    while renderer.running != lasting and count < MOST_FRAMES:
        draw_until(count := count + 1)
    if not plan.history:
        return
    start, before = count, None
    while count < MOST_FRAMES:
        age = count - start
        draw_until(count := min(start + max(2 * age if age < 8 else age * 3 // 2, 1), MOST_FRAMES))
        now = _State(renderer, count - start)
        if before and now.is_near(before):
            return
        before = now
    warn(f"the picture had not settled after {MOST_FRAMES} frames; --frames says how many to run")


class _State:
    def __init__(self, renderer: Renderer, age: int) -> None:
        self.age = age
        self.history = [np.nan_to_num(channel) for each in renderer.plan.history for channel in renderer.channels(each)]
        self.parts = _means_of_parts(renderer.channels(renderer.plan.surfaces.back)[:3, 0])

    def is_near(self, earlier: "_State") -> bool:
        tolerance = TOLERANCE * min(self.age / FULL_TOLERANCE_FRAME, 1)
        with np.errstate(all="ignore"):
            rests = all(
                np.abs(now.astype(np.float32) - then).max() <= tolerance * np.abs(now).max()
                for now, then in zip(self.history, earlier.history, strict=True)
            )
        return rests or (self.age >= PICTURE_FRAME and np.abs(self.parts - earlier.parts).max() <= PICTURE_TOLERANCE)


def _means_of_parts(planes: NDArray[Any]) -> NDArray[Any]:
    bands = np.array_split(planes, 3, axis=1)
    return np.array([part.mean((1, 2)) for band in bands for part in np.array_split(band, 3, axis=2) if part.size])
