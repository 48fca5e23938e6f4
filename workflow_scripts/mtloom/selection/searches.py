"""Choosing a row's search on dev."""

from pathlib import Path

from mtloom.files import write_json
from mtloom.progress import log
from mtloom.scoring.translation import measure_file
from mtloom.settings.nmt import Search


def choose_search(
    trials: list[Path], references: Path, searches: list[Search], lang: str, seed: int, chosen: Path
) -> None:
    """The one whose trial has the best BLEU. Of equals, the first."""
    scores = [measure_file(trial, references, lang, seed).main.value for trial in trials]
    for search, score in zip(searches, scores, strict=True):
        log.info("Dev BLEU %.2f with %s", score, search)
    write_json(chosen, searches[scores.index(max(scores))].model_dump())
