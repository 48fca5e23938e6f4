"""Byte-pair encoding with subword-nmt's codes files and results."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from mtloom.errors import UserError
from mtloom.files import read_lines, write_lines

Pair = tuple[str, str]

CONTINUES = "@@"
_WORD_END = "</w>"
_HEADERS = {"#version: 0.1": (0, 1), "#version: 0.2": (0, 2)}
# Merging takes quadratic time, so anything longer is spelled out in characters.
LONGEST_WORD = 200


class Codes:
    """Merges, in the order in which they apply."""

    def __init__(self, merges: list[Pair], version: tuple[int, int] = (0, 2)) -> None:
        self.merges = merges
        self.version = version
        self._ranks = {pair: rank for rank, pair in reversed(list(enumerate(merges)))}
        self._parts = {left + right: (left, right) for left, right in self._ranks}

    @classmethod
    def load(cls, path: Path) -> Codes:
        merges = []
        version = (0, 1)  # The first version had no header.
        for number, line in enumerate(read_lines(path), start=1):
            if number == 1 and line in _HEADERS:
                version = _HEADERS[line]
            elif len(pair := line.strip(" ").split(" ")) == 2:
                merges.append((pair[0], pair[1]))
            elif line:
                raise UserError(
                    f"{path}, line {number}: a merge is two pieces with a space between them. "
                    "Give a codes file as `subword-nmt learn-bpe` writes it."
                )
        return cls(merges, version)

    def save(self, path: Path) -> None:
        header = "#version: {}.{}".format(*self.version)
        write_lines(path, [header, *map(" ".join, self.merges)])

    def pieces(self, word: str, known: Container[str] | None = None) -> list[str]:
        """The word's pieces. Merges that give a piece outside `known` are undone."""
        from subword_nmt.apply_bpe import encode

        pieces = (
            encode(word, self._ranks, self._parts, known, CONTINUES, self.version, cache={})
            if len(word) <= LONGEST_WORD
            else word
        )
        return [*(piece + CONTINUES for piece in pieces[:-1]), pieces[-1]]


def learn_merges(word_counts: Mapping[str, int]) -> Iterator[Pair]:
    """subword-nmt's merges, best first, for as long as some pair occurs twice.

    A heap finds the best pair, where subword-nmt searches all pairs for each merge.
    """
    kept = [word for word in word_counts if 1 < len(word) <= LONGEST_WORD]
    words = [[*word[:-1], word[-1] + _WORD_END] for word in kept]
    counts: Counter[Pair] = Counter()
    holders: defaultdict[Pair, list[int]] = defaultdict(list)
    for index, word in enumerate(words):
        for pair in pairwise(word):
            counts[pair] += word_counts[kept[index]]
            holders[pair].append(index)

    # An entry's count may be too high, and is corrected when it comes to the top.
    heap = [(-count, _Descending(pair)) for pair, count in counts.items() if count > 1]
    heapq.heapify(heap)
    while heap:
        negated_count, best = heapq.heappop(heap)
        if counts[best] != -negated_count:
            if counts[best] > 1:
                heapq.heappush(heap, (-counts[best], best))
            continue
        yield best[0], best[1]

        symbol = "".join(best)
        grown = set()
        for index in set(holders.pop(best)):
            old, count = words[index], word_counts[kept[index]]
            words[index] = _merged(old, best)
            for pair in pairwise(old):
                counts[pair] -= count
            for pair in pairwise(words[index]):
                counts[pair] += count
                if symbol in pair:
                    holders[pair].append(index)
                    grown.add(pair)
        for pair in grown:
            if counts[pair] > 1:
                heapq.heappush(heap, (-counts[pair], _Descending(pair)))


class _Descending(Pair):
    """Of equally frequent pairs, subword-nmt takes the one that sorts last."""

    __slots__ = ()
    __lt__ = tuple.__gt__


def _merged(word: list[str], pair: Pair) -> list[str]:
    left, right = pair
    merged: list[str] = []
    for symbol in word:
        if symbol == right and merged and merged[-1] == left:
            merged[-1] = left + right
        else:
            merged.append(symbol)
    return merged
