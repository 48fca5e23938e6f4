import re
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloom.files import write_lines, write_records
from mtloom.report.routing import bad_segments, route


@pytest.mark.parametrize(
    ("badness", "bad"),
    [
        ([0, 1, 2, 3, 4, 5, 6, 7], [6, 7]),
        ([0, 1, 1, 1], [1, 2, 3]),
        ([0, 0, 0, 0, 0, 0, 0, 5], [7]),
        ([2, 2, 2], []),
    ],
)
def test_bad_is_the_worst_quarter_with_ties_but_never_the_best_label(badness, bad):
    assert np.flatnonzero(bad_segments(np.array(badness))).tolist() == bad


@given(
    st.lists(st.tuples(st.floats(-9, 9), st.booleans(), st.integers(1, 3)), min_size=1, max_size=5)
)
def test_routes_equal_counting_over_every_order_of_equal_lengths(segments):
    orders = [sorted(order, key=lambda x: x[2]) for order in permutations(segments)]
    for threshold in (-10, *(score for score, _, _ in segments)):
        found = route(threshold, *map(np.array, zip(*segments, strict=True)))
        skipped = [bad for score, bad, _ in segments if score <= threshold]
        assert (found.skipped, found.missed) == (len(skipped), sum(skipped))
        missed = [sum(bad for _, bad, _ in order[: len(skipped)]) for order in orders]
        assert found.missed_by_length == pytest.approx(np.mean(missed))


def lines_of(report):
    return re.findall(r"\| [≤≥] (\S+) \| (.*?) \| (.*?) \| (.*?) \|", report.build().markdown)


def rewrite(report, split, labels, predicted, lengths):
    key = f"qe/en_zh/{split}"
    write_records(report.path("sources", key), ({"src": "x" * n, "mt": ""} for n in lengths))
    write_records(report.path("truths", key), ({"label": float(x)} for x in labels))
    write_lines(report.path("predictions", f"{key}/xlmr"), map(str, predicted))


def test_thresholds_come_from_dev_and_counts_from_the_test_set(report):
    report.good_labels = "low"
    rewrite(report, "dev", range(11), range(11), range(11))
    assert "from this same set" in report.build().markdown
    rewrite(report, "test", range(4), [4.5, 5.5, 6.5, 20], range(4))
    thresholds, skipped, *_ = zip(*lines_of(report), strict=True)
    assert "".join(thresholds) == "123456789" and "from this same set" not in report.markdown
    assert "".join(cell[-2] for cell in skipped) == "000012333"


@pytest.mark.parametrize(("trend", "end"), [(1, "shortest"), (-1, "longest")])
def test_the_length_baseline_skips_the_end_that_is_better_on_dev(report, trend, end):
    report.good_labels = "low"
    rewrite(report, "dev", range(40), range(40), 50 + trend * np.arange(40))
    _, _, missed, by_length = zip(*lines_of(report), strict=True)
    assert missed == by_length and end in report.markdown


def test_a_mirrored_scale_routes_alike(report):
    labels, noise, lengths = np.random.default_rng(1).random((3, 80))
    found = []
    for report.good_labels, sign in (("low", 1), ("high", -1)):
        rewrite(report, "dev", sign * labels, sign * (labels + noise), (9 * lengths).astype(int))
        found.append([(sign * float(threshold), *rest) for threshold, *rest in lines_of(report)])
    assert found[0] == found[1] and len(found[0]) == 9 and "label ≤ -0." in report.markdown


def test_without_post_edits_both_readings_are_shown(report):
    report.qe(xlmr=0.1)
    page = report.build().page
    assert "where lower labels are better" in page and "where higher labels are better" in page
