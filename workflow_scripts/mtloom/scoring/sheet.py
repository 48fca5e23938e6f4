"""A row's scores on one set: over its runs, against its baseline, and as cells of a TSV file."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from mtloom.files import read_json, write_json
from mtloom.scoring.bootstrap import Resampled

Cells = dict[str, str]

GAIN_COLUMNS = ("baseline", "gain", "gain_low", "gain_high", "p_value")


@dataclass(frozen=True)
class Scores:
    segments: int
    measure: str
    """The name of `main`, on which rows are compared."""
    main: Resampled
    others: dict[str, float]
    digits: int
    signature: str = ""
    runs: Sequence[float] = ()
    """The main measure of each run, where there are several."""
    words: dict[str, float] = field(default_factory=dict)

    @classmethod
    def mean(cls, runs: Sequence[Self]) -> Self:
        first = runs[0]
        if len(runs) == 1:
            return first
        values = [run.main.value for run in runs]
        resampled = np.mean([run.main.resampled for run in runs], axis=0)
        main = Resampled(float(np.mean(values)), resampled, first.main.units)
        others, words = _means([x.others for x in runs]), _means([x.words for x in runs])
        return replace(first, main=main, others=others, runs=values, words=words)

    @property
    def deviation(self) -> float:
        return float(np.std(self.runs, ddof=1))

    @property
    def cells(self) -> Cells:
        figures = with_interval(self.measure, self.main) | self.others
        cells = {"n": str(self.segments)} | cells_of(self.digits, **figures)
        return cells | ({"signature": self.signature} if self.signature else {})

    @property
    def word_cells(self) -> Cells:
        return cells_of(self.digits, **self.words)

    @property
    def seed_cells(self) -> Cells:
        deviation = cells_of(self.digits, sd=self.deviation)["sd"] if self.runs else ""
        return {"seeds": str(len(self.runs) or 1), f"{self.measure}_sd": deviation}

    def gain_over(self, baseline: Scores, name: str) -> Cells:
        """Beside a row of several runs, a row of one is taken to vary as much between runs."""
        gain = self.main - baseline.main
        repeated = [row for row in (self, baseline) if row.runs]
        for stream, row in enumerate(repeated):
            share = 1 / len(row.runs) + (len(repeated) == 1)
            gain = gain.widened(row.deviation * share**0.5, len(row.runs) - 1, stream)
        figures = cells_of(self.digits, **with_interval("gain", gain))
        return {"baseline": name, **figures, **cells_of(4, p_value=gain.p_value())}


def write_scores(path: Path, by_split: dict[str, Scores]) -> None:
    content = {split: asdict(scores) for split, scores in by_split.items()}
    for scores in content.values():
        scores["main"]["resampled"] = scores["main"]["resampled"].tolist()
    write_json(path, content)


def load_scores(path: Path) -> dict[str, Scores]:
    by_split = {}
    for split, scores in read_json(path).items():
        main = scores.pop("main")
        main["resampled"] = np.array(main["resampled"])
        by_split[split] = Scores(main=Resampled(**main), **scores)
    return by_split


def with_interval(name: str, measured: Resampled) -> dict[str, float]:
    low, high = measured.interval()
    return {name: measured.value, f"{name}_low": low, f"{name}_high": high}


def cells_of(digits: int, **figures: float) -> Cells:
    return {name: f"{figure:z.{digits}f}" for name, figure in figures.items()}


def tsv(lines: Sequence[Cells]) -> Iterator[str]:
    """Columns that only some lines have come last."""
    columns = list(dict.fromkeys(column for cells in lines for column in cells))
    yield "\t".join(columns)
    yield from ("\t".join(cells.get(column, "") for column in columns) for cells in lines)


def _means(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
