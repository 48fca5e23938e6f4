"""What every translation engine is: ours, a transformers model, or a service."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from mtloom.progress import log, progress
from mtloom.text.numbers import changed_numbers


class Engine(Protocol):
    def __call__(self, sentences: Sequence[str]) -> Iterator[dict[str, str]]:
        """Translations of distinct `sentences`, in any order, each part as soon as it is ready."""


def with_progress[T](
    engine: Callable[[Sequence[str]], Iterator[dict[str, T]]],
    sentences: Sequence[str],
    doing: str = "translating",
) -> Iterator[dict[str, T]]:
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


def count_changed_numbers(
    sources: Sequence[str], translations: Sequence[str], level: int = logging.WARNING
) -> None:
    if changed := changed_numbers(sources, translations):
        log.log(level, "A number is changed or lost in %d of %d lines.", changed, len(sources))
