"""What the report knows of one task and pair: its rows, and the sets that they are scored on."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mtloom.files import read_records
from mtloom.formats.predictions import read_scores
from mtloom.report.document import Files
from mtloom.scoring.bootstrap import Floats
from mtloom.scoring.direction import Records
from mtloom.scoring.sheet import Scores

TASKS = {"qe": "Quality estimation", "nmt": "Translation"}
SYNTHETIC = "The data is the synthetic sample: these scores say nothing of real text."


@dataclass(frozen=True)
class RowFacts:
    """What its recipe says of a row."""

    about: str = ""
    baseline: str | None = None
    published: str = ""
    paper: str = ""
    """What the published figure measures."""
    bagged: bool = False
    engine: str | None = None
    """Of its pseudo post-edits."""


@dataclass(frozen=True)
class ScoredSet:
    """One set, with the predictions and scores of each row that is scored on it."""

    name: str
    sources: Path
    truth: Path
    predictions: Files
    problems: Files
    """For each QE model, the gross error that it finds in each segment."""
    scores: Mapping[str, Scores]

    @cached_property
    def segments(self) -> Records:
        return read_records(self.sources)

    @cached_property
    def known(self) -> Records:
        return read_records(self.truth)

    @cached_property
    def labels(self) -> Floats:
        return np.array([known["label"] for known in self.known], dtype=np.float64)

    def predicted(self, system: str) -> Floats:
        return np.array(read_scores(self.predictions[system]))

    def leader(self) -> str:
        """The row with the highest main measure. An undefined one comes last."""
        values = {system: scores.main.value for system, scores in self.scores.items()}
        return max(values, key=lambda each: -math.inf if math.isnan(values[each]) else values[each])


@dataclass(frozen=True)
class Pair:
    task: str
    src: str
    tgt: str
    rows: Mapping[str, RowFacts]
    sets: list[ScoredSet]
    """The test sets, and then dev."""
    synthetic: bool
    leaks: Mapping[str, float]
    """For each suspicious engine, the share of its pseudo post-edits that equal the post-edit."""

    @property
    def name(self) -> str:
        return f"{self.src}-{self.tgt}"

    @property
    def title(self) -> str:
        return f"{TASKS[self.task]}, {self.name}"

    @property
    def dev(self) -> ScoredSet:
        """The set on which the report makes its choices. Outside rows may have only test sets."""
        return self.sets[-1]

    def warnings(self, systems: Collection[str]) -> list[str]:
        """Those that belong beside any figure of these rows."""
        warnings = [SYNTHETIC] * self.synthetic
        for engine, share in self.leaks.items():
            if names := [system for system in systems if self.rows[system].engine == engine]:
                warnings.append(
                    f"Possible leak in {', '.join(names)}: {share:.0%} of the pseudo post-edits in "
                    "training equal the human post-edit. If they were made from it, the scores "
                    "are too high."
                )
        return warnings
