"""Applies a chain to a picture, a folder of pictures or a video. No output is ever a file that was read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from gloam.devices.extras import needing_extra
from gloam.fx import arrays
from gloam.fx.notices import AnyPath, warn
from gloam.fx.pictures import FORMATS, format_of, read_picture, write_picture
from gloam.fx.recipe import HDR_TRANSFERS, Canvas
from gloam.shader.array_files import read_array
from gloam.shader.files import file_errors, make_folder
from gloam.source.diagnostic import Diagnostic, ShaderError, refusal

if TYPE_CHECKING:
    from gloam.fx.chain import Chain, Depth


@dataclass
class Job:
    """`depth` is "none" or a picture; or for a folder, a folder with the same names; or for a video, a video."""

    chain: "Chain"
    depth: str | None
    frames: int | None
    dump: AnyPath | None
    shows_progress: bool

    def run(self, source: str, destination: str) -> None:
        self._protect(source, destination)
        if os.path.isdir(source):
            self._folder(Path(source), Path(destination))
        elif os.path.isdir(destination) or not os.path.basename(destination):
            make_folder(Path(destination))
            self.run(source, os.path.join(destination, os.path.basename(source)))
        elif format_of(destination):
            self._picture(source, destination)
        else:
            self._video(source, destination)

    def _protect(self, source: str, destination: str) -> None:
        for each in [source, self.depth or "", *map(str, self.chain.paths)]:
            if os.path.exists(each) and os.path.exists(destination) and os.path.samefile(each, destination):
                raise refusal(
                    destination, "file", "this is an input, so it cannot be the output", "choose another name"
                )

    def _bar(self, unit: str, total: int | None = None) -> "tqdm[Any]":
        return tqdm(total=total, unit=unit, leave=False, delay=0.5, disable=None if self.shows_progress else True)

    @cached_property
    def _still_depth(self) -> "Depth":
        if self.depth is None or self.depth == "none":
            return self.depth
        if not self.depth.casefold().endswith(".npy"):
            return read_picture(self.depth).frames[0]
        try:
            return arrays.checked(read_array(self.depth), "a depth picture")
        except ValueError as error:
            raise refusal(self.depth, "depth", f"cannot use this array: {error}") from None

    def _picture(self, source: str, destination: str) -> None:
        picture, chain, depth = read_picture(source), self.chain, self._still_depth
        space = picture.color_space
        with self._bar("frame", len(picture.durations) or self.frames) as bar:
            if picture.durations:
                self._refuse_dump(source)
                chain.reset()
                picture.frames, picture.durations = picture.frames[: self.frames], picture.durations[: self.frames]
                for index, frame in enumerate(picture.frames):
                    seconds = picture.durations[max(index - 1, 0)] / 1000
                    picture.frames[index] = chain.step(frame, depth=depth, seconds=seconds, color_space=space)
                    bar.update()
            else:
                (still,) = picture.frames
                picture.frames[0] = chain.apply(
                    still, depth=depth, frames=self.frames, color_space=space, dump=self.dump, on_frame=bar.update
                )
        self._protect(source, destination)  # Only now are the textures known.
        write_picture(destination, picture)

    def _folder(self, source: Path, destination: Path) -> None:
        """A picture that cannot be read does not stop the rest. Any other fault would recur, so it does."""
        with file_errors("read", str(source)):
            entries = sorted(each for each in source.iterdir() if not each.name.startswith("."))
        pictures = [each for each in entries if format_of(str(each)) and each.is_file()]
        if not pictures:
            raise refusal(source, "picture", "this folder has no pictures", f"their names end in {', '.join(FORMATS)}")
        if skipped := sorted({each.name for each in entries} - {each.name for each in pictures}):
            warn(f"leaving out what is not a picture: {', '.join(skipped)}")
        make_folder(destination)
        faults: list[Diagnostic] = []
        with self._bar("picture", len(pictures)) as bar:
            for path in pictures:
                try:
                    self._job_for(path).run(str(path), str(destination / path.name))
                except ShaderError as error:
                    faults += error.diagnostics
                    if error.diagnostics[0].path != str(path):
                        break
                bar.update()
        if faults:
            raise ShaderError(faults)

    def _job_for(self, picture: Path) -> "Job":
        depth = self.depth
        if depth not in (None, "none") and (folder := Path(str(depth))).is_dir():
            namesakes = sorted(each for each in folder.iterdir() if each.stem == picture.stem)
            if len(namesakes) != 1:
                raise refusal(picture, "depth", f"{folder} has {len(namesakes)} files named {picture.stem}, not one")
            depth = str(namesakes[0])
        return replace(self, depth=depth, dump=self.dump and Path(self.dump, picture.name))

    def _video(self, source: str, destination: str) -> None:
        with needing_extra("fx"):
            from gloam.fx.video.formats import CONTAINERS, container_of
            from gloam.fx.video.reader import Frame, pixels_of, reading
            from gloam.fx.video.writer import writing
        if not container_of(destination):
            advice = f"end its name in one of {', '.join([*FORMATS, *CONTAINERS])}"
            raise refusal(destination, "file", "cannot tell what kind of file to write", advice)
        self._refuse_dump(source)
        depths: Iterator[Depth] | None = None
        if self.depth and container_of(self.depth):
            depths = pixels_of(self.depth)
        with reading(source, self.frames) as reader:
            canvas = Canvas(*reader.size, reader.is_deep, HDR_TRANSFERS.get(reader.first.color_trc, "srgb"))
            renderer = self.chain.renderer(canvas, "none" if depths else self._still_depth)
            self.chain.reset()
            with writing(destination, reader) as writer, self._bar("frame", reader.count) as bar:
                for item in reader.items():
                    if not isinstance(item, Frame):
                        writer.copy(item)
                        continue
                    if depths:
                        if (depth := next(depths, None)) is None:
                            raise refusal(str(self.depth), "depth", f"this has fewer frames than {source}")
                        self.chain.renderer(canvas, depth)
                    with renderer.device.lock:
                        renderer.draw(item.pixels, 1000 * item.seconds)
                        pixels = renderer.picture()
                    writer.write(pixels, item)
                    bar.update()

    def _refuse_dump(self, source: str) -> None:
        if self.dump is not None:
            raise refusal(source, "video", "only the passes of a still picture can be dumped")
