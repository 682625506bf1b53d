"""Finds a declaration by its words. A dict would box every word and make a tuple of them, which costs far more."""

from librt.vecs import vec
from mypy_extensions import i64


class Trie:
    """An edge leads from a node, by a word, to another node or to an id. The nodes below `roots` need no edge to them.

    The edges are in one open-addressed table: in `cells`, each key is followed by its target, which is never 0.
    """

    def __init__(self, roots: i64) -> None:
        self.next_node = roots
        self.count: i64 = 0
        self.bits: i64 = 8
        self.cells = vec[i64]([0] * 512)

    def _cell(self, key: i64) -> i64:
        """Where the key is, or where it would go."""
        mixed = ((key & 0xFFFFFFFF) * 0x61C88647 ^ (key >> 32) * 0x2545F491) & 0xFFFFFFFF
        at = 2 * (mixed >> (32 - self.bits))
        while self.cells[at + 1] and self.cells[at] != key:
            at = (at + 2) & (len(self.cells) - 1)
        return at

    def get(self, node: i64, word: i64) -> i64:
        """The target of an edge, or 0."""
        return self.cells[self._cell(node << 32 | word) + 1]

    def add(self, node: i64, word: i64, target: i64) -> i64:
        self.count += 1
        if self.count * 4 > len(self.cells):
            old = self.cells
            self.bits += 2
            self.cells = vec[i64]([0] * (4 * len(old)))
            for at in range(i64(0), len(old), 2):
                if old[at + 1]:
                    self._set(old[at], old[at + 1])
        self._set(node << 32 | word, target)
        return target

    def _set(self, key: i64, target: i64) -> None:
        at = self._cell(key)
        self.cells[at] = key
        self.cells[at + 1] = target

    def step(self, node: i64, word: i64) -> i64:
        """The node after this one, which is made if need be."""
        target = self.get(node, word)
        if target:
            return target
        self.next_node += 1
        return self.add(node, word, self.next_node)
