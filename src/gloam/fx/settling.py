"""Runs the frames that a still needs before the one that is shown, as if a game had stood on it for a while.

History is compared at frames ever further apart. Where it decays towards a value, the error left after 1.5n frames is
about the change since frame n to the power of 1.5, so a loose tolerance gives a tight result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gloam.fx.notices import warn
from gloam.fx.renderer import Pixels, Renderer
from gloam.fx.sources import FRAME_TIME
from gloam.fx.steps import Plan, Step

HEAD_START = 20_000  # In milliseconds: by then, effects that fade in or show a title have done so.
MOST_FRAMES = 900
TOLERANCE = 0.01  # Of a channel's largest value.
FULL_TOLERANCE_FRAME = 100  # Before it the tolerance is less, since a slow drift has had no time to show.
# History that holds noise or a clock never rests, so from this frame on it is enough that the picture does, by parts.
PICTURE_FRAME = 90
PICTURE_TOLERANCE = 0.2 / 255


def settle(renderer: Renderer, pixels: Pixels, on_frame: Callable[[], object]) -> None:
    def rehearse(steps: tuple[Step, ...]) -> None:
        needs_picture = any(back in step.reads + step.writes for step in steps)
        renderer.rehearse(pixels if needs_picture else None, FRAME_TIME, steps)
        on_frame()

    plan, back = renderer.plan, renderer.plan.surfaces.back
    lasting = [choice for choice in renderer.running if choice.timeout == np.inf]
    if not lasting:
        return
    renderer.moment.head_start = HEAD_START
    # A technique that times out and leaves nothing behind, such as a banner, need not run at all.
    renderer.running = [
        choice
        for choice in renderer.running
        if choice in lasting or any((plan.influences - {back}).intersection(step.writes) for step in plan.steps[choice])
    ]
    while renderer.running != lasting and renderer.moment.frame < MOST_FRAMES:
        rehearse(renderer.steps)
    if not plan.history:
        return
    moving, age, before = _moving_steps(plan, renderer.steps), 0, None
    while age < MOST_FRAMES:
        stride = min(max(age if age < 8 else age // 2, 1), MOST_FRAMES - age)
        for _ in range(stride - 1):
            rehearse(moving)
        rehearse(renderer.steps)
        now = _State(renderer, age := age + stride)
        if before and now.is_near(before):
            return
        before = now
    warn(f"the picture had not settled after {MOST_FRAMES} frames; --frames says how many to run")


def _moving_steps(plan: Plan, frame: tuple[Step, ...]) -> tuple[Step, ...]:
    """The steps that take history a frame further, given what a whole frame of the same picture has left behind.

    For eye adaptation those are a few passes of one pixel, which is why hundreds of frames take little time.
    """
    stencil = {step: {plan.surfaces.stencil} if step.state and step.state.stencil else set() for step in frame}
    reads = {step: {*step.reads, *stencil[step]} for step in frame}
    writes = {step: {*step.writes, *stencil[step]} for step in frame}
    feeding: list[Step] = []
    needed = set(plan.history)
    for step in reversed(frame):
        if writes[step] & needed:
            feeding.insert(0, step)
            needed |= reads[step]
    # A step can be left out if it would repeat its work, and that work is still there when a moving step wants it.
    last_writers = {surface: index for index, step in enumerate(frame) for surface in writes[step]}
    last_writers[plan.surfaces.back] = len(frame)
    unsteady, moving = set(plan.history), set()
    while found := [
        step for step in feeding if step not in moving and (step.is_timed or (reads[step] | writes[step]) & unsteady)
    ]:
        for step in found:
            moving.add(step)
            unsteady |= writes[step] | {each for each in reads[step] if last_writers.get(each, -1) > frame.index(step)}
    return tuple(step for step in feeding if step in moving)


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
