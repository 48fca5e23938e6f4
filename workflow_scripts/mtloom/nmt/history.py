"""A layer's cache during search."""

import math

from torch import Tensor


def capacity(length: int, hypotheses: int) -> int:
    """Room for `length` entries, in steps of several positions and of whole vector registers."""
    step = 16 * math.ceil(hypotheses / 3)
    return step * math.ceil(length / step)


class History:
    """What all of a sentence's hypotheses computed, step after step, in one buffer.

    Search never reorders it: a mask tells each hypothesis which entries are its own ancestors.
    """

    def __init__(self, hypotheses: int) -> None:
        self.hypotheses, self.length = hypotheses, 0
        self.buffers: list[Tensor] = []  # each [sentences, heads, capacity, head width]

    def extend(self, *entries: Tensor) -> list[Tensor]:
        """Append one step's entries; a single one stands for every hypothesis.

        Returns whole buffers, with zeros past `length`: a CPU's products would copy a slice.
        """
        start, end = self.length, self.length + self.hypotheses
        if not self.buffers or end > self.buffers[0].size(2):
            old, room = self.buffers, capacity(end, self.hypotheses)
            self.buffers = [x.new_empty(*x.shape[:2], room, x.size(3)) for x in entries]
            for buffer in self.buffers:
                buffer[:, :, end:] = 0
            for buffer, previous in zip(self.buffers, old, strict=False):
                buffer[:, :, :start] = previous[:, :, :start]
        for buffer, entry in zip(self.buffers, entries, strict=True):
            buffer[:, :, start:end] = entry
        self.length = end
        return self.buffers
