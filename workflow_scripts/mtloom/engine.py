"""What every translation engine is: ours, a transformers model, or a service."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from mtloom.progress import progress


class Engine(Protocol):
    def __call__(self, sentences: Sequence[str]) -> Iterator[dict[str, str]]:
        """Translations of distinct `sentences`, in any order, each part as soon as it is ready."""


def with_progress(
    engine: Engine, sentences: Sequence[str], doing: str = "translating"
) -> Iterator[dict[str, str]]:
    # Engines sort by length, so only characters give a steady estimate of the time left.
    with progress(None, doing, "characters", sum(map(len, sentences))) as bar:
        for ready in engine(sentences):
            yield ready
            bar.update(sum(map(len, ready)))


def translate_all(engine: Engine, lines: Sequence[str]) -> list[str]:
    """One translation for each line, in order. An empty line stays empty."""
    found = dict.fromkeys(lines, "")
    for ready in with_progress(engine, [line for line in found if line.strip()]):
        found |= ready
    return [found[line] for line in lines]
