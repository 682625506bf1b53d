"""Source files, and spans within them.

All the files of one compile share one range of byte offsets, so a span is a single int that also tells its file.
Offset 0 belongs to no file, which makes the span 0 mean "nowhere". Lines and columns are worked out only on request.
"""

from bisect import bisect_right
from typing import Final

NOWHERE: Final = 0
LENGTH_BITS: Final = 24
LENGTH_MASK: Final = (1 << LENGTH_BITS) - 1
BYTE_ORDER_MARK: Final = b"\xef\xbb\xbf"


def make_span(start: int, end: int) -> int:
    return start << LENGTH_BITS | min(end - start, LENGTH_MASK)


def span_start(span: int) -> int:
    return span >> LENGTH_BITS


def span_end(span: int) -> int:
    return (span >> LENGTH_BITS) + (span & LENGTH_MASK)


class SourceFile:
    """UTF-8 text without its byte order mark. Byte `i` of `data` has the offset `base + i`."""

    def __init__(self, path: str, data: bytes, base: int) -> None:
        self.path = path
        self.data = data
        self.base = base
        self._line_starts: list[int] = []

    def line_starts(self) -> list[int]:
        if not self._line_starts:
            starts = [0]
            for line in self.data.splitlines(True):
                starts.append(starts[-1] + len(line))
            self._line_starts = starts if not self.data or self.data.endswith((b"\n", b"\r")) else starts[:-1]
        return self._line_starts

    def line_of(self, offset: int) -> int:
        """The line that holds `offset`, counted from 1."""
        return bisect_right(self.line_starts(), offset - self.base)

    def line_range(self, line: int) -> tuple[int, int]:
        """Where a line starts and ends in `data`, its line break included."""
        starts = self.line_starts()
        return starts[line - 1], starts[line] if line < len(starts) else len(self.data)

    def text(self, span: int) -> str:
        return self.data[span_start(span) - self.base : span_end(span) - self.base].decode("utf-8", "replace")


class SourceMap:
    """The files of one compile."""

    def __init__(self) -> None:
        self.files: list[SourceFile] = []
        self.end = 1

    def add(self, path: str, text: str | bytes) -> SourceFile:
        data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
        file = SourceFile(path, data[3:] if data.startswith(BYTE_ORDER_MARK) else data, self.end)
        self.files.append(file)
        self.end += len(file.data) + 1  # One more, so that the end of a file is still in that file.
        return file

    def file_of(self, span: int) -> SourceFile:
        start = span_start(span)
        return self.files[bisect_right(self.files, start, key=lambda file: file.base) - 1]

    def text(self, span: int) -> str:
        return self.file_of(span).text(span)
