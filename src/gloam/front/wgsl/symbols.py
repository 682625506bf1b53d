"""The distinct words of a source. A word is found by its place in the text, so only a new one is copied out."""

from mypy_extensions import i64

from gloam.front.wgsl.tree import Symbol


class SymbolTable:
    def __init__(self) -> None:
        self.buckets: list[Symbol | None] = [None] * 128
        self.count: i64 = 0

    def find(self, data: bytes, start: i64, end: i64, hash: i64) -> Symbol | None:
        symbol = self.buckets[hash & len(self.buckets) - 1]
        while symbol is not None and (symbol.hash != hash or not _spells(symbol.data, data, start, end)):
            symbol = symbol.next
        return symbol

    def add(self, symbol: Symbol) -> Symbol:
        self.count += 1
        if self.count > len(self.buckets):
            old = self.buckets
            self.buckets = [None] * (len(old) * 4)
            for moved in old:
                while moved is not None:
                    following = moved.next
                    self._link(moved)
                    moved = following
        self._link(symbol)
        return symbol

    def _link(self, symbol: Symbol) -> None:
        bucket = symbol.hash & len(self.buckets) - 1
        symbol.next = self.buckets[bucket]
        self.buckets[bucket] = symbol


def _spells(word: bytes, data: bytes, start: i64, end: i64) -> bool:
    if len(word) != end - start:
        return False
    for offset in range(end - start):
        if word[offset] != data[start + offset]:
            return False
    return True
