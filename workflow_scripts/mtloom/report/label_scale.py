"""What a pair's QE labels are, and which end of their scale is good."""

import numpy as np

from mtloom.report.sets import ScoredSet
from mtloom.scoring.direction import HIGHER_IS_BETTER, LOWER_IS_BETTER, sign_by_post_edits
from mtloom.scoring.hter import Unit, hter
from mtloom.settings.qe import GoodLabels

UNITS: dict[Unit, str] = {"word": "word", "char": "character"}
ROWS_TO_COMPARE, LONGEST_TO_COMPARE = 30, 200
LARGEST_MEAN_ERROR = 0.02


def read_scale(scored: ScoredSet, good_labels: GoodLabels) -> tuple[list[int], str]:
    """The signs that the labels may have, and the sentences that explain them."""
    sign = {"low": LOWER_IS_BETTER, "high": HIGHER_IS_BETTER}.get(good_labels)
    if unit := _hter_unit(scored):
        sign = sign or LOWER_IS_BETTER
        text = (
            f"The label is HTER by {UNITS[unit]}: the edits that turn a translation into its "
            "post-edit, divided by the post-edit's length."
        )
    else:
        sign = sign or sign_by_post_edits(scored.segments, scored.known)
        low, high = scored.labels.min(), scored.labels.max()
        text = (
            f"The label is the data's own score, from {low:z.4g} to {high:z.4g} in {scored.name}."
        )
    if sign:
        text += f" {'Lower' if sign == LOWER_IS_BETTER else 'Higher'} labels are better."
    return [sign] if sign else [LOWER_IS_BETTER, HIGHER_IS_BETTER], text


def _hter_unit(scored: ScoredSet) -> Unit | None:
    """The unit whose HTER gives the labels of edited segments."""
    edited = [
        (row["mt"], known["pe"], known["label"])
        for row, known in zip(scored.segments, scored.known, strict=True)
        if known.get("pe", row["mt"]) != row["mt"]
    ]
    short = [x for x in edited if max(len(x[0]), len(x[1])) <= LONGEST_TO_COMPARE]
    if not short:
        return None
    translations, post_edits, labels = zip(*short[:ROWS_TO_COMPARE], strict=True)
    for unit in UNITS:
        rates = np.array(hter(translations, post_edits, unit))
        if np.abs(rates - labels).mean() <= LARGEST_MEAN_ERROR:
            return unit
    return None
