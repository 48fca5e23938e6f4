"""Other scores for a sentence's hypotheses than the search's: minimum Bayes risk, or a judge's."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from statistics import fmean

Judge = Callable[[Sequence[str], Sequence[str]], Sequence[float]]
"""From sources and their translations to a score for each pair. Higher is better."""
Chooser = Callable[[Sequence[str], Sequence[Sequence[str]]], list[list[float]]]
"""From sources and the candidates of each to the candidates' scores."""

ORDERS, BETA = range(1, 7), 2


def by_consensus(sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[list[float]]:
    """Each candidate's mean chrF with all of its sentence's as references, itself included."""

    def expected_chrf(texts: Sequence[str]) -> list[float]:
        ngrams = cache(_ngrams)
        return [fmean(_chrf(ngrams(text), ngrams(other)) for other in texts) for text in texts]

    return list(map(expected_chrf, candidates))


def by_judge(
    judge: Judge, sources: Sequence[str], candidates: Sequence[Sequence[str]]
) -> list[list[float]]:
    repeated = [source for source, texts in zip(sources, candidates, strict=True) for _ in texts]
    scores = map(float, judge(repeated, [text for texts in candidates for text in texts]))
    return [list(islice(scores, len(texts))) for texts in candidates]


def _ngrams(text: str) -> list[set[tuple[str, int]]]:
    """For each order. Repeats are numbered, so that matching is the intersection of two sets."""
    text = "".join(text.split())
    counts = (Counter(text[at : at + n] for at in range(len(text) - n + 1)) for n in ORDERS)
    return [
        {(x, repeat) for x, count in each.items() for repeat in range(count)} for each in counts
    ]


def _chrf(hypothesis: list[set], reference: list[set]) -> float:
    """sacrebleu's sentence score. It would find both texts' n-grams anew for every pair."""
    precision = recall = orders = 0.0
    for ours, theirs in zip(hypothesis, reference, strict=True):
        if ours and theirs:
            matches = len(ours & theirs)
            precision += matches / len(ours)
            recall += matches / len(theirs)
            orders += 1
    if not precision:
        return 0.0
    return 100 * (1 + BETA**2) * precision * recall / (BETA**2 * precision + recall) / orders
