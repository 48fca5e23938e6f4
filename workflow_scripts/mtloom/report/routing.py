"""What happens if the segments with the best predicted scores skip the editor."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtloom.report.document import Cell, Part, Table, share
from mtloom.report.sets import Pair, ScoredSet
from mtloom.scoring.bootstrap import Floats
from mtloom.scoring.correlation import pearson

BAD_SHARE = 0.25
SKIPPED_SHARES = np.arange(1, 10) / 10


class Route(NamedTuple):
    threshold: float
    skipped: int
    missed: int
    missed_by_length: float


def routing(pair: Pair, sets: list[ScoredSet], signs: list[int]) -> Part:
    """Multiplied by one of `signs`, labels are higher for worse translations."""
    text = (
        f"A segment skips the editor if its score from {pair.dev.leader()}, the strongest row on "
        f"{pair.dev.name}, is as good as a threshold. A bad segment that skips is missed. Skipping "
        "at random would miss the same share as it skips."
    )
    if len(signs) > 1:
        text += (
            " No post-edits show which labels are good, so both cases follow: lower is better for "
            "HTER and MQM penalties, and higher for direct assessments. To choose, set "
            "qe.good_labels."
        )
    return Part("Routing", text, [_table(pair, each, sign) for each in sets for sign in signs])


def bad_segments(badness: Floats) -> NDArray[np.bool_]:
    """The worst quarter, and whatever ties with it. The set's best label is never bad."""
    cut = np.sort(badness)[-max(1, round(BAD_SHARE * len(badness)))]
    return (badness >= cut) & (badness > badness.min())


def thresholds(predicted: Floats) -> list[float]:
    """The deciles as they are printed, so that applying one gives the table's counts."""
    return sorted({float(f"{x:.4g}") for x in np.quantile(predicted, SKIPPED_SHARES)})


def route(threshold: float, predicted: Floats, bad: NDArray[np.bool_], lengths: Floats) -> Route:
    """A segment skips the editor if its predicted badness is at most the threshold."""
    skips = predicted <= threshold
    # Among sources of one length the baseline picks blindly, so it misses their mean.
    _, group, sizes = np.unique(lengths, return_inverse=True, return_counts=True)
    shortest, bad_among_them = (np.cumsum([0, *x]) for x in (sizes, np.bincount(group, bad)))
    by_length = float(np.interp(skips.sum(), shortest, bad_among_them))
    return Route(threshold, int(skips.sum()), int(bad[skips].sum()), by_length)


def _table(pair: Pair, scored: ScoredSet, sign: int) -> Table:
    dev, system, labels = pair.dev, pair.dev.leader(), scored.labels
    longer_is_better = sign * pearson(_lengths(dev), dev.labels) < 0
    lengths = -_lengths(scored) if longer_is_better else _lengths(scored)
    predicted, bad = sign * scored.predicted(system), bad_segments(sign * labels)
    routes = [route(x, predicted, bad, lengths) for x in thresholds(sign * dev.predicted(system))]

    total = int(bad.sum())
    good_end, skip_when, bad_when = ("lower", "≤", "≥") if sign > 0 else ("higher", "≥", "≤")
    rows: list[list[Cell | str]] = [
        [
            f"{skip_when} {sign * each.threshold:zg}",
            share(each.skipped, len(labels)),
            share(each.missed, total),
            share(each.missed_by_length, total),
        ]
        for each in routes
    ]
    note = "All labels are equal, so no segment is bad."
    if total:
        cut = sign * (sign * labels[bad]).min()
        note = (
            f"The thresholds let 10%, 20% and so on of {dev.name} skip. Bad segments are the worst "
            f"quarter, with a label {bad_when} {cut:z.4g}: {total:,} of {len(labels):,}. Length "
            f"alone skips equally many: the {'longest' if longer_is_better else 'shortest'} "
            f"sources, which are better on {dev.name}."
        )
    is_own = ["The thresholds come from this same set. Check them on other data."] * (scored is dev)
    return Table(
        f"Routing {pair.name} {scored.name} by {system}, where {good_end} labels are better",
        ["Predicted score", "Skip the editor", "Bad ones missed", "Missed by length alone"],
        "lrrr",
        rows,
        note,
        ("routing", pair.name, scored.name, good_end),
        pair.warnings([system]) + is_own,
    )


def _lengths(scored: ScoredSet) -> Floats:
    return np.array([len("".join(x["src"].split())) for x in scored.segments], dtype=np.float64)
