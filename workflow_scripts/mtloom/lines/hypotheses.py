"""Translations with scores, and the best ways to put those of several parts together."""

from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple


class Hypothesis(NamedTuple):
    text: str
    score: float
    """Higher is better."""


def best_combinations[T](
    parts: Sequence[Sequence[tuple[T, float]]], count: int
) -> list[tuple[list[T], float]]:
    """Up to `count` ways to take one choice from each part, by their falling mean score."""
    # A way is a chain (last choice, way before it), so that a part costs the same however late.
    ways: list[tuple[tuple, float]] = [((), 0.0)]
    for choices in parts:
        longer = [((x, way), total + score) for way, total in ways for x, score in choices]
        ways = nlargest(count, longer, key=itemgetter(1))
    return [(_unchained(way), total / max(1, len(parts))) for way, total in ways]


def _unchained(way: tuple) -> list:
    choices = []
    while way:
        choice, way = way
        choices.append(choice)
    return choices[::-1]
