from itertools import product
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import CHRF

from mtloom.lines.choosing import by_consensus
from mtloom.lines.hypotheses import best_combinations


@given(st.lists(st.text("ab 好", max_size=12), min_size=1, max_size=4))
def test_consensus_is_the_mean_of_sacrebleus_chrf(texts):
    expected = [fmean(CHRF().sentence_score(x, [other]).score for other in texts) for x in texts]
    assert by_consensus([""], [texts]) == [pytest.approx(expected)]


@given(st.lists(st.lists(st.integers(-9, 0), min_size=1, max_size=3), min_size=1, max_size=4))
def test_the_best_combinations_are_those_of_trying_all(parts):
    ways = best_combinations([[(x, x) for x in part] for part in parts], 4)
    means = sorted(map(fmean, product(*parts)), reverse=True)[:4]
    assert [score for _, score in ways] == [fmean(way) for way, _ in ways] == means
