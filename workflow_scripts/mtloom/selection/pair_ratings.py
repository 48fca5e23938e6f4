"""Rating pairs, each once however often a job is interrupted. Higher is better."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mtloom.engines.memory import translate_once
from mtloom.files import chunks, read_lines, write_lines
from mtloom.hashing import digest_path, digest_value
from mtloom.job import Job
from mtloom.settings.training import Precision

# Enough to sort by length with little padding, and little to lose in a crash.
PAIRS_AT_ONCE = 4096

Rater = Callable[[list[str], list[str]], Sequence[float] | np.ndarray]


def rate_by_models(
    *,
    forward: Sequence[Path] = (),
    backward: Sequence[Path] = (),
    pairs: Path,
    precision: Precision,
    ratings: Path,
    job: Job,
) -> None:
    """Junczys-Dowmunt's dual cross-entropy: the models find a pair likely, and agree on that."""

    def start() -> Rater:
        from mtloom.engines.translator import Translator
        from mtloom.training.device import job_device

        device = job_device(job, precision)
        there, back = ([Translator(x, device=device) for x in own] for own in (forward, backward))

        def rate(sources: list[str], targets: list[str]) -> np.ndarray:
            scored = [x.score(sources, targets) for x in there]
            scored += [x.score(targets, sources) for x in back]
            by_piece = np.array([[x.log_probability / x.length for x in own] for own in scored])
            by_piece = np.nan_to_num(by_piece, neginf=-1e9)  # a pair that is too long
            return by_piece.mean(0) - np.ptp(by_piece, axis=0)

        return rate

    raters = [[*map(digest_path, forward)], [*map(digest_path, backward)], precision]
    _rate_once(pairs, start, raters, ratings, job)


def rate_by_judge(
    *, judge: Path, pairs: Path, precision: Precision, ratings: Path, job: Job
) -> None:
    def start() -> Rater:
        from mtloom.qe.quality_estimator import QualityEstimator
        from mtloom.training.device import job_device

        place = str(job_device(job, precision).place)
        return QualityEstimator(judge, device=place, precision=precision).goodness

    _rate_once(pairs, start, [digest_path(judge), precision], ratings, job)


def _rate_once(
    pairs: Path, start: Callable[[], Rater], identity: Any, ratings: Path, job: Job
) -> None:
    lines, memories = list(read_lines(pairs)), job.memories
    memory, part = memories.folder("ratings", identity), digest_value(lines[:1])[:8]
    found = translate_once(
        lines,
        lambda: partial(_rated, start()),
        memory,
        part,
        memories.code,
        memories.afresh,
        doing="rating",
    )
    write_lines(ratings, found)


def _rated(rate: Rater, pairs: Sequence[str]) -> Iterator[dict[str, str]]:
    for chunk in chunks(sorted(pairs, key=len, reverse=True), PAIRS_AT_ONCE):
        sources, targets = map(list, zip(*(pair.split("\t") for pair in chunk), strict=True))
        yield dict(zip(chunk, (f"{x:.6g}" for x in rate(sources, targets)), strict=True))
