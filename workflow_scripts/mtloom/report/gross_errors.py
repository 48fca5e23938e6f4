"""The gross errors in a set's translations, and the scores that each row gives them."""

from collections import defaultdict
from itertools import chain, zip_longest

from mtloom.files import read_lines
from mtloom.report.document import EXAMPLES, Cell, Part, Table, sentence
from mtloom.report.sets import Pair, ScoredSet

NO_PROBLEM = "No gross error"


def gross_errors(pair: Pair, sets: list[ScoredSet]) -> list[Part]:
    """Nothing, if all rows are other systems' predictions."""
    if not (sets := [each for each in sets if each.problems]):
        return []
    text = (
        "Translations that are empty, untranslated, cut off, unrelated or in the wrong language, "
        "as the models find them. Only a joint model, such as best, finds unrelated ones. Here, "
        "only such a row forces their scores to be bad; mtloom estimate does so for every model."
    )
    tables: list[Table] = []
    for scored in sets:
        groups = _by_problem(scored)
        if found := {name: lines for name, lines in groups.items() if name != NO_PROBLEM}:
            tables += [_mean_scores(pair, scored, groups), _examples(pair, scored, found)]
        else:
            text += f" None was found in {scored.name}."
    return [Part("Gross errors", text, tables)]


def _by_problem(scored: ScoredSet) -> dict[str, list[int]]:
    """The lines with each problem that any row's model finds, after those with none."""
    lines = defaultdict(list)
    for line, problems in enumerate(zip(*map(read_lines, scored.problems.values()), strict=True)):
        lines[next(filter(None, problems), NO_PROBLEM).capitalize()].append(line)
    return {name: lines[name] for name in sorted(lines, key=lambda x: (x != NO_PROBLEM, x))}


def _mean_scores(pair: Pair, scored: ScoredSet, groups: dict[str, list[int]]) -> Table:
    values = {"(the label)": scored.labels} | {x: scored.predicted(x) for x in scored.scores}
    return Table(
        f"Mean scores of gross errors, {pair.name}, {scored.name}",
        ["Row", *(f"{name} ({len(lines):,})" for name, lines in groups.items())],
        "n" + "r" * len(groups),
        [[row, *(f"{x[at].mean():z.3f}" for at in groups.values())] for row, x in values.items()],
        "In brackets: the number of segments. A row notices a kind of error if it scores it "
        "clearly worse than other segments. If the label does not, the findings are false alarms.",
        ("gross", pair.name, scored.name),
        pair.warnings(scored.scores),
    )


def _examples(pair: Pair, scored: ScoredSet, found: dict[str, list[int]]) -> Table:
    by_kind = ([(name, line) for line in lines[:EXAMPLES]] for name, lines in found.items())
    in_turn = [each for each in chain(*zip_longest(*by_kind)) if each]
    rows: list[list[Cell | str]] = [
        [
            str(line + 1),
            sentence(scored.segments[line]["src"], pair.src),
            sentence(scored.segments[line]["mt"], pair.tgt),
            name,
            f"{scored.labels[line]:z.3f}",
        ]
        for name, line in sorted(in_turn[:EXAMPLES])
    ]
    header = ["Segment", "Source", "Translation", "Problem", "Label"]
    return Table(f"Examples from {scored.name}", header, "lppnr", rows)
