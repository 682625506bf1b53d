"""The order and depth in which a function's blocks read best, for the disassembler. The module need not be valid."""

from gloam.spirv import op
from gloam.spirv.binary import Binary


class Block:
    """A run of instructions, by their numbers."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.last = first
        self.depth = -1


def _successors(binary: Binary, block: Block) -> list[tuple[int, int]]:
    """Each label that a block leads to, and how much deeper that lies: its merge, its continue target, its branches."""
    found: list[tuple[int, int]] = []
    merge, branch = binary.starts[block.last - 1], binary.starts[block.last]
    if block.last > block.first and binary.word(merge) & 0xFFFF in (op.SelectionMerge, op.LoopMerge):
        found = list(zip(_ids(binary, merge), [0, 1], strict=False))
    opcode = binary.word(branch) & 0xFFFF
    if opcode == op.Branch:
        found += [(label, 2 if found else 0) for label in _ids(binary, branch)]
    elif opcode in (op.BranchConditional, op.Switch):
        found += [(label, 2) for label in _ids(binary, branch)[1:]]
    return found


def _ids(binary: Binary, start: int) -> list[int]:
    return binary.ids(start + 1, start + (binary.word(start) >> 16))


def arrange(binary: Binary, blocks: list[Block]) -> list[Block]:
    """Sets the depth of each block, and returns them in structured order with the unreachable ones last."""
    by_label = {int(binary.word(binary.starts[block.first] + 1)): block for block in blocks}
    blocks[0].depth = 0
    seen: set[Block] = set()
    finished: list[Block] = []
    pending = [(blocks[0], False)]
    while pending:
        block, done = pending.pop()
        if done:
            finished.append(block)
        elif block not in seen:
            seen.add(block)
            pending.append((block, True))
            successors = [(by_label[label], step) for label, step in _successors(binary, block) if label in by_label]
            for successor, step in successors:
                if successor.depth < 0:
                    successor.depth = block.depth + step
            pending += [(successor, False) for successor, _ in sorted(successors, key=lambda each: -each[1])]
    return finished[::-1] + [block for block in blocks if block not in seen]
