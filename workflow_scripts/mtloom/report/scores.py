"""The result tables: each row with its interval and its gain, beside the paper's figure."""

import math
from collections.abc import Mapping

from mtloom.files import read_lines
from mtloom.report.document import Bar, Cell, Part, Table, figure
from mtloom.report.sets import Pair, ScoredSet
from mtloom.scoring.sheet import Cells, Scores
from mtloom.text.numbers import changed_numbers

SIGNIFICANT = 0.05
# The main measure comes first.
MEASURES = {
    "qe": {"pearson": "Pearson", "spearman": "Spearman", "mae": "MAE", "rmse": "RMSE"},
    "nmt": {"bleu": "BLEU", "chrf": "chrF", "bleu5_sbp": "BLEU5-SBP"},
}
WORD_MEASURES = {"mcc": "MCC", "f1_bad": "F1 of BAD", "f1_ok": "F1 of OK"}

Column = tuple[str, str, list[Cell | str]]  # its heading, its alignment, and a cell for each row


def results(pair: Pair, explanation: str) -> Part:
    """`explanation` says what the scores measure."""
    text = f"{explanation} Training uses dev to choose checkpoints, so judge gains on test sets."
    if bagged := [system for system, row in pair.rows.items() if row.bagged]:
        text += f" On dev, {', '.join(bagged)} scores a segment only with members that held it out."
    about = [[system, row.about] for system, row in pair.rows.items()]
    label = (pair.task, pair.name, "rows")
    rows = Table(f"{pair.title}: the rows", ["Row", "Description"], "np", about, label=label)
    return Part("Results", text, [rows, *(_table(pair, each) for each in pair.sets)])


def word_results(pair: Pair) -> list[Part]:
    """Nothing, unless a row marks words."""
    found = [(x, row) for x in pair.sets for row, own in x.scores.items() if own.words]
    rows = [
        [row, each.name, *(each.scores[row].word_cells[name] for name in WORD_MEASURES)]
        for each, row in found
    ]
    table = Table(
        f"Word tags, {pair.name}",
        ["Row", "Set", *WORD_MEASURES.values()],
        "nnrrr",
        rows,
        "All words of a set are counted together. MCC is 1 for perfect tags and 0 for random ones.",
        ("words", pair.name),
        pair.warnings(dict.fromkeys(row for _, row in found)),
    )
    text = "These rows also tag each word of a translation as OK or BAD."
    return [Part("Words", text, [table])] if rows else []


def _table(pair: Pair, scored: ScoredSet) -> Table:
    scores, (main, *others) = scored.scores, MEASURES[pair.task].items()
    first = next(iter(scores.values()))
    columns: list[Column] = [("Row", "n", list(scores)), (main[1], "l", _main_cells(scored))]
    columns += [
        (head, "r", [figure(x.cells[key]) for x in scores.values()]) for key, head in others
    ]
    notes = [f"Bold: the highest {main[1]}."] * (len(scores) > 1)
    notes.append("In brackets: the 95% bootstrap interval.")

    if any(own.runs for own in scores.values()):
        columns.append(("Seeds", "r", [_seeds(own) for own in scores.values()]))
        notes.append("With several seeds, a score is their mean; s.d. is their standard deviation.")
    if pair.task == "nmt" and (numbers := _changed_numbers(scored)):
        columns.append(("Changed numbers", "r", numbers[0]))
        notes.append(numbers[1])
    if any(pair.rows[system].baseline in scores for system in scores):
        gains = (_gain(own, pair.rows[system].baseline, scores) for system, own in scores.items())
        cells = map(list, zip(*gains, strict=True))
        columns += zip(("Compared with", "Gain", "p"), "nlr", cells, strict=True)
        notes.append(f"*: p < {SIGNIFICANT} in a paired bootstrap test.")
    if first.signature:
        notes.append(f"BLEU: {first.signature}.")
    facts = [pair.rows[system] for system in scores]
    if papers := "; ".join(dict.fromkeys(row.paper for row in facts if row.published)):
        columns.append(("Paper†", "r", [row.published for row in facts]))

    header, alignment, cells_by_column = zip(*columns, strict=True)
    return Table(
        f"{pair.title}, {scored.name} ({first.segments:,} segments)",
        header,
        "".join(alignment),
        list(zip(*cells_by_column, strict=True)),
        " ".join(notes),
        (pair.task, pair.name, scored.name),
        pair.warnings(scores),
        papers and f"† {papers}: other data, so not comparable with these scores.",
    )


def _main_cells(scored: ScoredSet) -> list[Cell | str]:
    bars, leader = _bars(scored.scores), scored.scores[scored.leader()]
    return [
        Cell(
            figure(own.cells[own.measure]),
            _interval(own.cells, own.measure),
            strong=len(scored.scores) > 1 and own.main.value == leader.main.value,
            bar=bars.get(system),
        )
        for system, own in scored.scores.items()
    ]


def _gain(own: Scores, baseline: str | None, scores: Mapping[str, Scores]) -> list[Cell | str]:
    if baseline is None or baseline not in scores:
        return [Cell(baseline, "(no score)") if baseline else "", "", ""]
    cells = own.gain_over(scores[baseline], baseline)
    gain = f"+{cells['gain']}" if float(cells["gain"]) > 0 else figure(cells["gain"])
    star = "*" * (float(cells["p_value"]) < SIGNIFICANT)
    return [baseline, Cell(gain + star, _interval(cells, "gain")), figure(cells["p_value"])]


def _seeds(own: Scores) -> Cell:
    count, deviation = own.seed_cells.values()
    return Cell(count, deviation and f"(s.d. {figure(deviation)})")


def _changed_numbers(scored: ScoredSet) -> tuple[list[Cell | str], str] | None:
    """A count for each row, and the note on them. None if no source has a number."""
    sources = list(read_lines(scored.sources))
    if not (possible := changed_numbers(sources, [""] * len(sources))):
        return None
    counts = (changed_numbers(sources, list(read_lines(x))) for x in scored.predictions.values())
    references = [next(filter(None, known["references"]), "") for known in scored.known]
    whose = ", in a row's first run" * any(own.runs for own in scored.scores.values())
    return [f"{count:,}" for count in counts], (
        f"Changed numbers: how many of the {possible:,} lines with a number change or lose "
        f"one{whose}. The references do so in {changed_numbers(sources, references):,}."
    )


def _interval(cells: Cells, name: str) -> str:
    low, high = cells[f"{name}_low"], cells[f"{name}_high"]
    return "" if "nan" in (low, high) else f"({low}, {high})"


def _bars(scores: Mapping[str, Scores]) -> dict[str, Bar]:
    spans = {
        name: (*own.main.interval(), own.main.value, *own.runs) for name, own in scores.items()
    }
    spans = {name: span for name, span in spans.items() if not math.isnan(sum(span))}
    ends = [end for span in spans.values() for end in span]
    if len(spans) < 2 or not (width := max(ends) - min(ends)):
        return {}
    placed = {name: [(x - min(ends)) / width for x in span] for name, span in spans.items()}
    return {name: Bar(low, value, high, runs) for name, (low, high, value, *runs) in placed.items()}
