"""Containers and pixel formats, as reading and writing both know them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import av
from av.video.reformatter import Interpolation

from gloam.source.diagnostic import refusal

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".avi": "avi"}
ROUNDING = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def container_of(path: str) -> str | None:
    return CONTAINERS.get(os.path.splitext(path)[1].casefold())


def is_deep(format: av.VideoFormat) -> bool:
    return any(each.bits > 8 for each in format.components)


def has_alpha(format: av.VideoFormat) -> bool:
    return any(each.is_alpha for each in format.components)


@contextmanager
def codec_errors(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise refusal(path, "video", f"cannot {verb} the video: {error.strerror}") from None
