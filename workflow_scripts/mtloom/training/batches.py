"""Batches of similar length, in few enough shapes for each to have its own CUDA graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

# Each length is about an eighth more than the last, which bounds the padding.
BUCKETS = np.array(
    [*range(2, 16, 2), *(size << power for power in range(7) for size in range(16, 32, 2)), 2048],
    dtype=np.int16,  # an epoch sorts millions of them
)


def bucket(lengths: np.ndarray) -> np.ndarray:
    return BUCKETS[np.searchsorted(BUCKETS, lengths)]


def padded_length(lengths: np.ndarray, fixed_shapes: bool) -> int:
    longest = lengths.max()
    return int(bucket(longest) if fixed_shapes else longest)


def token_batches(order: np.ndarray, sizes: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Cut `order`, whose `sizes` fall, into batches of at most `tokens` padded tokens."""
    batches, start = [], 0
    while start < len(order):
        stop = start + max(1, tokens // int(sizes[start]))
        batches.append(order[start:stop])
        start = stop
    return batches


def row_batches(
    rows: np.ndarray, lengths: np.ndarray, size: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Shuffled batches of `size` of `rows`, sorted within pools: little padding, new company."""
    shuffled = random.permutation(rows)
    pools = np.arange(len(rows)) // (size * 32)
    order = shuffled[np.lexsort((lengths[shuffled], pools))]
    starts = random.permutation(np.arange(0, len(rows), size))
    return [order[start : start + size] for start in starts]


def spread_over(size: int, most: int) -> np.ndarray:
    """Up to `most` of `size` places, evenly apart."""
    return np.linspace(0, size - 1, min(size, most)).round().astype(int)


@dataclass(frozen=True)
class Ragged:
    """Sequences of ids or of vectors, end to end in one array, which may be memory-mapped."""

    values: np.ndarray  # [tokens] or [tokens, width]
    starts: np.ndarray  # [sequences]
    lengths: np.ndarray  # [sequences]

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]]) -> Self:
        lengths = np.array([len(sequence) for sequence in sequences], dtype=np.int64)
        values = np.array([value for sequence in sequences for value in sequence], dtype=np.int64)
        return cls.end_to_end(values, lengths)

    @classmethod
    def end_to_end(cls, values: np.ndarray, lengths: np.ndarray) -> Self:
        return cls(values, lengths.cumsum() - lengths, lengths)

    def __getitem__(self, sequence: int) -> np.ndarray:
        start = self.starts[sequence]
        return self.values[start : start + self.lengths[sequence]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.__getitem__, range(len(self.lengths)))

    def take(self, sequences: np.ndarray) -> Self:
        return type(self)(self.values, self.starts[sequences], self.lengths[sequences])

    def flat(self) -> np.ndarray:
        """The sequences end to end."""
        shifts = np.repeat(self.starts - (self.lengths.cumsum() - self.lengths), self.lengths)
        return self.values[np.arange(len(shifts)) + shifts]

    def padded(self, length: int, fill: int = 0) -> np.ndarray:
        """[sequences, length, ...]"""
        positions = np.arange(length)
        present = positions < self.lengths[:, None]
        padded = np.full((*present.shape, *self.values.shape[1:]), fill, dtype=self.values.dtype)
        padded[present] = self.values[(self.starts[:, None] + positions)[present]]
        return padded
