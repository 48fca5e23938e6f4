"""A closer look at the predictions, segment by segment."""

import heapq

import numpy as np
from sacrebleu.metrics import CHRF

from mtloom.files import read_lines
from mtloom.report.charts import Chart, Series
from mtloom.report.document import EXAMPLES, Cell, Part, Table, figure, sentence
from mtloom.report.sets import Pair, ScoredSet

MOST_DOTS = 400


def scatter_plots(sets: list[ScoredSet]) -> Part:
    charts = []
    for scored in sets:
        drawn = np.random.default_rng(0).permutation(len(scored.labels))[:MOST_DOTS]
        for system, own in scored.scores.items():
            r = f"{own.runs[0]:z.{own.digits}f}" if own.runs else own.cells["pearson"]
            title = f"{system}{' (first run)' * bool(own.runs)}, {scored.name}: r = {figure(r)}"
            dots = zip(scored.labels[drawn], scored.predicted(system)[drawn], strict=True)
            series = Series(system, list(dots))
            charts.append(Chart(title, "label", "predicted", [series], scatter=True))
    text = (
        f"A dot is a segment, of at most {MOST_DOTS} drawn at random. Exact predictions lie on the "
        "line. r is Pearson's correlation on all segments."
    )
    return Part("Predicted against true scores", text, charts=charts)


def worst_examples(pair: Pair, sets: list[ScoredSet]) -> Part:
    system = pair.dev.leader()
    worst, what = {
        "qe": (_worst_estimates, "largest errors"),
        "nmt": (_worst_translations, "translations with the lowest chrF"),
    }[pair.task]
    text = f"The {what} of {system}, the strongest row on {pair.dev.name}."
    return Part("Worst examples", text, [worst(pair, each, system) for each in sets])


def _worst_estimates(pair: Pair, scored: ScoredSet, system: str) -> Table:
    labels, predicted = scored.labels, scored.predicted(system)
    rows: list[list[Cell | str]] = [
        [
            str(line + 1),
            sentence(scored.segments[line]["src"], pair.src),
            sentence(scored.segments[line]["mt"], pair.tgt),
            f"{labels[line]:z.3f}",
            f"{predicted[line]:z.3f}",
        ]
        for line in np.argsort(-np.abs(predicted - labels), kind="stable")[:EXAMPLES]
    ]
    header = ["Segment", "Source", "Translation", "Label", "Predicted"]
    return Table(f"{system}, {scored.name}", header, "lpprr", rows)


def _worst_translations(pair: Pair, scored: ScoredSet, system: str) -> Table:
    sources, lines = list(read_lines(scored.sources)), list(read_lines(scored.predictions[system]))
    references = [record["references"] for record in scored.known]
    metric = CHRF()
    chrf = {
        line: metric.sentence_score(lines[line], known).score
        for line, known in enumerate(references)
        if any(known)
    }
    # Of equally bad translations, the longer one says more.
    worst = heapq.nsmallest(EXAMPLES, chrf, key=lambda line: (chrf[line], -len(sources[line])))
    rows: list[list[Cell | str]] = [
        [
            str(line + 1),
            sentence(sources[line], pair.src),
            sentence(lines[line], pair.tgt),
            sentence(references[line][0], pair.tgt),
            f"{chrf[line]:.1f}",
        ]
        for line in worst
    ]
    header = ["Segment", "Source", "Translation", "Reference", "chrF"]
    return Table(f"{system}, {scored.name}", header, "lpppr", rows)
