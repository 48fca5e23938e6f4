"""The n-grams that translations share with their references, counted for many segments at once.

Shapes: S segments, R references of the segment that has most, N orders.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

# From texts to all their tokens as numbers, end to end, and each text's length.
Tokenise = Callable[[list[str]], tuple[np.ndarray, list[int]]]


@dataclass(frozen=True)
class Overlap:
    totals: np.ndarray  # [S, 1 + R, N], the n-grams of the translation and of each reference
    with_each: np.ndarray  # [S, R, N]
    with_any: np.ndarray  # [S, N]
    is_given: np.ndarray  # [S, R], as a segment may have fewer references


def characters(texts: list[str]) -> tuple[np.ndarray, list[int]]:
    """Spaces are left out."""
    texts = ["".join(text.split()) for text in texts]
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    return codes, list(map(len, texts))


def words(texts: list[str]) -> tuple[np.ndarray, list[int]]:
    split = [text.split() for text in texts]
    numbers: dict[str, int] = {}
    tokens = [numbers.setdefault(word, len(numbers)) for word in chain(*split)]
    return np.array(tokens, np.int64), list(map(len, split))


def overlap(segments: Sequence[Sequence[str]], tokenise: Tokenise, orders: int) -> Overlap:
    """Each segment is its translation and then its references."""
    size, sides = len(segments), max(map(len, segments))
    tokens, lengths = tokenise([x for own in segments for x in (*own, *[""] * (sides - len(own)))])
    segment, side = np.divmod(np.repeat(np.arange(size * sides), lengths), sides)
    ends = np.repeat(np.cumsum(lengths), lengths)
    shared = np.zeros((size, sides, orders))
    # An n-gram is numbered by the one that it extends and its last token; the first by its segment.
    starts, grams, owners = np.arange(len(tokens)), segment, np.arange(size)
    for n in range(orders):
        keys, grams = np.unique(grams << 32 | tokens[starts + n], return_inverse=True)
        owners = owners[keys >> 32]
        counts = np.bincount(side[starts] * len(keys) + grams, minlength=sides * len(keys))
        ours, *theirs = counts.reshape(sides, -1)
        clipped = np.minimum(ours, [np.max(theirs, axis=0), *theirs])
        shared[..., n] = np.transpose([np.bincount(owners, each, size) for each in clipped])
        goes_on = (clipped[0][grams] > 0) & (starts + n + 1 < ends[starts])
        starts, grams = starts[goes_on], grams[goes_on]
    totals = np.maximum(0, np.reshape(lengths, (size, sides, 1)) - np.arange(orders))
    is_given = np.arange(1, sides) < np.array([[len(own)] for own in segments])
    return Overlap(totals, shared[:, 1:], shared[:, 0], is_given)
