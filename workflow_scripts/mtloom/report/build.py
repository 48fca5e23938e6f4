"""The step that writes the report."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from mtloom.files import write_lines
from mtloom.report import data_quality, provenance, rendering
from mtloom.report.curves import Line, learning_curves
from mtloom.report.document import NO_FILES, Chapter, Files, Part, under
from mtloom.report.gross_errors import gross_errors
from mtloom.report.label_scale import read_scale
from mtloom.report.routing import routing
from mtloom.report.scores import results, word_results
from mtloom.report.segments import scatter_plots, worst_examples
from mtloom.report.sets import SYNTHETIC, Pair, RowFacts, ScoredSet
from mtloom.scoring.sheet import load_scores
from mtloom.settings.qe import GoodLabels
from mtloom.text.languages import split_pair

MOST_SETS_IN_DETAIL = 3
MEANINGS = {
    "nmt": "BLEU, chrF and BLEU5-SBP compare translations with references, from 0 to 100.",
    "qe": "Pearson and Spearman are correlations of predictions with labels: higher is better. "
    "MAE and RMSE are errors: lower is better.",
}


def write_report(
    predictions: Files,
    sources: Files,
    truths: Files,
    scores: Files,
    rows: dict[str, RowFacts],
    lines: dict[str, Line],
    synthetic: bool,
    settings: dict[str, Any],
    state: Path,
    page: Path,
    markdown: Path,
    latex: Path,
    problems: Files = NO_FILES,
    curves: Files = NO_FILES,
    cleaning: Files = NO_FILES,
    reviews: Files = NO_FILES,
) -> None:
    """Keys begin with `task/pair`, but those of `cleaning` with the pair.

    `sources` and `truths` add `/split`; `predictions` and `problems` add `/split/system`; `scores`
    and `rows` add `/system`; `lines` and `curves` add `/run`; and `reviews` add `/engine`.
    """
    measured = {key: load_scores(path) for key, path in scores.items()}
    sets = defaultdict(list)
    for key in sorted(sources, key=lambda each: each.endswith("/dev")):
        chapter, _, split = key.rpartition("/")
        files = under(key, predictions)
        own = {system: measured[f"{chapter}/{system}"][split] for system in files}
        sets[chapter].append(
            ScoredSet(split, sources[key], truths[key], files, under(key, problems), own)
        )

    chapters = []
    for key in dict.fromkeys(each.rpartition("/")[0] for each in rows):
        (task, languages), reviewed = key.split("/"), under(key, reviews)
        (src, tgt), leaks = split_pair(languages), data_quality.leaks(reviewed)
        pair = Pair(task, src, tgt, under(key, rows), sets[key], synthetic, leaks)
        parts = list(_scores_and_segments(pair, settings["qe"]["good_labels"]))
        if reviewed:
            parts.append(data_quality.pseudo_pe_review(reviewed))
        if drawn := under(key, lines):
            parts.append(learning_curves(drawn, under(key, curves)))
        chapters.append(Chapter(pair.title, parts))
    if cleaning:
        chapters.append(Chapter("Training text", [data_quality.cleaning(cleaning)]))
    run = [
        provenance.time_spent(state),
        provenance.settings_used(settings),
        provenance.versions(state),
    ]
    chapters.append(Chapter("The run", run))

    subtitle = "{} · data: {data} · preset: {preset} · seed: {seed}".format(
        date.today(), **settings
    )
    tables = [x for each in chapters for part in each.parts for x in part.tables if x.label]
    write_lines(page, [rendering.html(chapters, subtitle, SYNTHETIC * synthetic)])
    write_lines(markdown, rendering.markdown(tables, subtitle))
    write_lines(latex, rendering.latex(tables))


def _scores_and_segments(pair: Pair, good_labels: GoodLabels) -> Iterator[Part]:
    tests = [each for each in pair.sets[:-1] if pair.dev.leader() in each.scores]
    in_detail = tests[:MOST_SETS_IN_DETAIL] or [pair.dev]
    if pair.task == "nmt":
        yield results(pair, MEANINGS["nmt"])
    else:
        signs, label = read_scale(pair.dev, good_labels)
        yield results(pair, f"{label} {MEANINGS['qe']}")
        yield from word_results(pair)
        yield scatter_plots(in_detail)
        yield routing(pair, in_detail, signs)
        yield from gross_errors(pair, in_detail)
    yield worst_examples(pair, in_detail)
