"""Learning curves."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from mtloom.files import read_json
from mtloom.report.charts import Chart, Point, Series
from mtloom.report.document import Files, Part

MOST_POINTS = 80
Validation = dict[str, Any]
EXPLANATIONS = {
    "dev BLEU of pieces": "BLEU of pieces is a quick measure for choosing checkpoints: it counts "
    "the model's own pieces of words, in translations made with beam 1. It differs from the "
    "tables' BLEU, and cannot compare models with different units.",
    "held-out Pearson": "Held-out rows are dev, or the fold that a bagged run did not train on.",
}


class Line(NamedTuple):
    """Where a run's curve is drawn."""

    chart: str
    name: str
    parent: str | None = None
    """The key of the run whose chosen checkpoint it starts from."""


def learning_curves(lines: Mapping[str, Line], curves: Files) -> Part:
    """Both are keyed by run. Each stage of training gets two charts."""
    runs = {key: read_json(path) for key, path in curves.items()}
    charts: dict[tuple[str, str], list[Series]] = defaultdict(list)
    for key, line in lines.items():
        before = list(runs[line.parent].values())[-1] if line.parent else None
        for stage, curve in runs[key].items():
            title = f"{line.chart}: {stage}".removesuffix(": translation")
            history = curve["validations"]
            chosen, start = _chosen(history), before and _chosen(before["validations"])["score"]
            charts[title, curve["measure"]].append(
                _series(line.name, history, "score", chosen, start)
            )
            charts[title, "training loss"].append(
                _series(line.name, history, "training_loss", chosen)
            )
            before = curve
    text = [
        "A line is one training run, and its filled mark is the checkpoint that was chosen. An "
        "open mark at update 0 is the score of the model or stage that the run starts from. Runs "
        "that differ only by seed or fold look the same.",
        *(EXPLANATIONS[x] for x in dict.fromkeys(y for _, y in charts) if x in EXPLANATIONS),
    ]
    return Part(
        "Learning curves",
        " ".join(text),
        charts=[Chart(title, "updates", label, each) for (title, label), each in charts.items()],
    )


def _chosen(history: list[Validation]) -> Validation:
    """As training chooses: the highest score, the later of equal ones, or else the last."""
    scored = [each for each in history if each["score"] is not None]
    return max(scored, key=lambda x: (x["score"], x["update"]), default=history[-1])


def _series(
    name: str, history: list[Validation], field: str, chosen: Validation, start: float | None = None
) -> Series:
    defined = [each for each in history if each[field] is not None]
    kept = defined[:: len(defined) // MOST_POINTS + 1] + defined[-1:]
    kept += [chosen] * (chosen[field] is not None)
    points: dict[float, float] = {} if start is None else {0: start}
    points |= {each["update"]: each[field] for each in kept}
    mark: Point | None = None if chosen[field] is None else (chosen["update"], chosen[field])
    return Series(name, sorted(points.items()), mark, None if start is None else (0, start))
