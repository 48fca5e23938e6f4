"""The edits that TER counts (Snover et al. 2006), with the limits and tie-breaks of sacrebleu."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from mtloom.text.kernels import Kernels

LONGEST_PHRASE, FARTHEST_MOVE, MOST_TRIES, BAND = 10, 50, 1000, 25
_UNREACHED = 1 << 30

kernels = Kernels(worth_compiling=200_000)  # cells of tables


class Shift(NamedTuple):
    start: int
    length: int
    to: int

    def of(self, tokens: np.ndarray) -> np.ndarray:
        start, end = self.start, self.start + self.length
        rest = np.concatenate([tokens[:start], tokens[end:]])
        at = self.to - self.length if self.to > end else self.to
        return np.concatenate([rest[:at], tokens[start:end], rest[at:]])


def edits(translation: Sequence[str], reference: Sequence[str]) -> int:
    """Phrases are shifted greedily while that lowers the edit distance, at one edit each."""
    if not (translation and reference):
        return len(translation) + len(reference)
    ids = {token: number for number, token in enumerate({*translation, *reference})}
    tokens, wanted = (np.array([ids[x] for x in side]) for side in (translation, reference))
    table = np.full((len(tokens) + 1, len(wanted) + 1), _UNREACHED, np.int32)
    table[0] = np.arange(len(wanted) + 1)

    def distance(tokens: np.ndarray) -> int:
        fill = kernels.quickest(_fill, len(tokens) * min(len(wanted), 2 * BAND))
        return int(fill(table, tokens, wanted))

    made, tries_left = 0, MOST_TRIES
    while True:
        before = distance(tokens)
        shifts = list(islice(_shifts(table, tokens.tolist(), wanted.tolist()), tries_left))
        tries_left -= len(shifts)
        if not (shifts and tries_left):
            return made + before
        after = {shift: distance(shift.of(tokens)) for shift in set(shifts)}
        best = min(after, key=lambda shift: (after[shift], -shift.length, shift.start, shift.to))
        if after[best] >= before:
            return made + before
        tokens, made = best.of(tokens), made + 1


@kernels
def _fill(table: np.ndarray, tokens: np.ndarray, wanted: np.ndarray) -> int:
    """The edit distances of all prefixes, in a band around the diagonal. Returns the last."""
    rows, columns = table.shape
    slope = (columns - 1) / (rows - 1)
    band = BAND if slope <= 2 * BAND else math.ceil(slope / 2 + BAND)
    for i in range(1, rows):
        above, row, token, middle = table[i - 1], table[i], tokens[i - 1], int(i * slope)
        if middle <= band:
            row[0] = above[0] + 1
        for j in range(max(1, middle - band), min(columns, middle + band)):
            row[j] = min(above[j - 1] + (token != wanted[j - 1]), above[j] + 1, row[j - 1] + 1)
    return table[-1, -1]


def _shifts(table: np.ndarray, tokens: list[int], wanted: list[int]) -> Iterator[Shift]:
    """Moves of a phrase with an error to where the reference has that phrase, and an error."""
    follows, right, right_in_wanted = _alignment(table, tokens, wanted)
    places = defaultdict(list)
    for place, token in enumerate(wanted):
        places[token].append(place)
    for start, token in enumerate(tokens):
        if right[start] >= LONGEST_PHRASE:
            continue
        for place in places[token]:
            if abs(place - start) > FARTHEST_MOVE:
                continue
            longest = min(LONGEST_PHRASE, len(tokens) - start, len(wanted) - place)
            for length in range(max(right[start], right_in_wanted[place]) + 1, longest + 1):
                if tokens[start : start + length] != wanted[place : place + length]:
                    break
                if not start < follows[place + 1] <= start + length:
                    for to in dict.fromkeys(follows[place : place + length + 1]):
                        yield Shift(start, length, to)


def _alignment(
    table: np.ndarray, tokens: list[int], wanted: list[int]
) -> tuple[list[int], list[int], list[int]]:
    """For each prefix of `wanted`, how many `tokens` go with it.

    And for each place in `tokens` and in `wanted`, how many in a row are right from there on.
    """
    i, j = len(tokens), len(wanted)
    follows, right, right_in_wanted = [0] * (j + 1), [0] * (i + 1), [0] * (j + 1)
    while i and j:
        follows[j], cost, same = i, table.item(i, j), tokens[i - 1] == wanted[j - 1]
        if cost == table.item(i - 1, j - 1) + (not same):
            i, j = i - 1, j - 1
            if same:
                right[i], right_in_wanted[j] = right[i + 1] + 1, right_in_wanted[j + 1] + 1
        elif cost == table.item(i - 1, j) + 1:
            i -= 1
        else:
            j -= 1
    return follows, right, right_in_wanted
