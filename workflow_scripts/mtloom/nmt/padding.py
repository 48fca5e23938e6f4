"""Splitting a batch, so that a CPU spends little on its padding."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from mtloom.text.vocabulary import PAD

# One more pass through the layers costs about as much as this many positions.
POSITIONS_PER_PART = 150


def tight_parts(source: Tensor, target: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """The pairs in groups of like lengths, each as wide as its own longest sentences."""
    lengths = torch.stack([(side != PAD).sum(1) for side in (source, target)], 1).numpy()
    for rows in _groups(np.flatnonzero(lengths[:, 1]), lengths):
        widths = lengths[rows].max(0)
        yield source[rows, : widths[0]], target[rows, : widths[1]]


def _groups(rows: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    """Halve at the length that saves most, for as long as that pays. `lengths` is [pairs, 2]."""

    def positions(*groups: np.ndarray) -> int:
        return sum(len(group) * lengths[group].max(0).sum() for group in groups)

    cuts = [
        (rows[side <= limit], rows[side > limit])
        for side in lengths[rows].T
        for limit in np.unique(side)[:-1]
    ]
    best = min(cuts, key=lambda halves: positions(*halves), default=(rows,))
    if positions(rows) - positions(*best) <= POSITIONS_PER_PART:
        return [rows]
    return [group for half in best for group in _groups(half, lengths)]
