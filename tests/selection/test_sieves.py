"""Rating lines and pairs in shards, and keeping the best."""

import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloom.engines.shards import select_shard
from mtloom.files import read_lines, write_lines
from mtloom.selection.domain import ORDERS, learn_domain, rate_by_domain
from mtloom.selection.keeping import keep_lines, keep_pairs, pair_up

MENUS = ["Open the file", "Save the file as", "Close the window", "打开文件", "保存文件"]
PROSE = ["She sang by the river", "Winter came early that year", "他在河边唱歌"]
LIKE_MENUS = ["Save the window", "关闭文件"]


def ngrams(line):
    padded = "\0" * (ORDERS - 1) + line + "\n"
    ends = range(ORDERS, len(padded) + 1)
    return [padded[end - size : end] for end in ends for size in range(1, ORDERS + 1)]


def rated(folder, text, shards):
    write_lines(folder / "text", text)
    write_lines(folder / "near", MENUS)
    learn_domain(folder / "text", folder / "near", folder / "domain")
    parts = [folder / f"ratings{number}" for number in range(shards)]
    for number, part in enumerate(parts):
        select_shard(folder / "text", (0, 1), (number, shards), 1, folder / "shard")
        rate_by_domain(folder / "domain", folder / "shard", part)
    return parts


def test_a_rating_is_the_mean_log_ratio_of_the_lines_ngrams(tmp_path):
    text = [*PROSE, "", *LIKE_MENUS]
    general, wanted = (Counter(x for line in own for x in ngrams(line)) for own in (text, MENUS))
    ratio = {x: wanted[x] / wanted.total() / (n / general.total()) for x, n in general.items()}
    logs = ([math.log((1 + ratio[x]) / 2) for x in ngrams(line)] for line in text)
    found = map(float, read_lines(*rated(tmp_path, text, 1)))
    assert list(found) == pytest.approx([sum(x) / len(x) for x in logs], abs=1e-4)


@pytest.mark.parametrize("shards", [1, 8])
def test_the_nearest_lines_are_kept_in_their_order(tmp_path, shards):
    parts = rated(tmp_path, [PROSE[0], LIKE_MENUS[0], *PROSE[1:], LIKE_MENUS[1]], shards)
    keep_lines(tmp_path / "text", parts, 0.4, 1, tmp_path / "kept")
    assert list(read_lines(tmp_path / "kept")) == LIKE_MENUS


SIDE = st.text("ab \u2028文", max_size=3)


@given(st.lists(st.tuples(SIDE, SIDE, st.integers(-3, 3)), max_size=12), st.integers(1, 10))
def test_a_filter_keeps_the_best_pairs_whole(tmp_path_factory, rows, tenths):
    folder = tmp_path_factory.mktemp("filter")
    source, target, ratings, pairs, *kept = (folder / str(number) for number in range(6))
    for column, path in enumerate((source, target, ratings)):
        write_lines(path, (str(row[column]) for row in rows))
    pair_up(source, target, pairs)
    keep_pairs(pairs, [ratings], tenths / 10, 1, *kept)
    best = sorted(range(len(rows)), key=lambda x: -rows[x][2])[: -(-tenths * len(rows) // 10)]
    assert list(zip(*map(read_lines, kept), strict=True)) == [rows[x][:2] for x in sorted(best)]
