import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import TER
from sacrebleu.metrics.lib_ter import translation_edit_rate

from mtloom.errors import UserError
from mtloom.files import read_lines
from mtloom.scoring import hter as module
from mtloom.scoring.hter import MAX_TOKENS, default_unit, hter
from mtloom.scoring.ter import edits


@pytest.mark.parametrize(
    ("translation", "post_edit", "unit", "expected"),
    [
        ("今天的天气很好。", "今天的天气不错。", "char", 0.25),
        ("你好.", "你好。", "char", 1 / 3),
        ("你好,", "你好，", "char", 1 / 3),
        ("你  好\u3000。", "你好。", "char", 0),
        ("The Cat", "the  cat", "word", 0),
        ("c d a b", "a b c d", "word", 0.25),
        ("a b c d e", "x", "word", 1),
        ("", "a", "word", 1),
        ("a", "", "word", 1),
        ("", " ", "char", 0),
    ],
)
def test_cases_worked_by_hand(translation, post_edit, unit, expected):
    assert hter([translation], [post_edit], unit) == [pytest.approx(expected)]


@given(*[st.text("abAB天。 \t\u2028", max_size=20)] * 2)
def test_by_word_is_capped_sacrebleu(translation, post_edit):
    expected = min(1, TER().sentence_score(translation, [post_edit]).score / 100)
    assert hter([translation], [post_edit], "word") == [pytest.approx(expected)]


def post_edited(draw, length, letters, changes):
    """A text, and the same with phrases moved, added, dropped and replaced."""
    text = draw.choices(range(letters), k=length)
    edited = list(text)
    for _ in range(changes):
        start = draw.randint(0, len(edited))
        phrase = edited[start : start + draw.choice([0, 1, 2, 5, 12, 30])]
        del edited[start : start + len(phrase)]
        to = max(0, start + draw.randint(-60, 60))
        edited[to:to] = draw.choice([phrase, phrase, [], draw.choices(range(letters), k=2)])
    return list(map(str, text)), list(map(str, edited))


@pytest.mark.parametrize(
    ("length", "letters", "changes", "cases"),
    [(8, 3, 3, 200), (25, 8, 4, 40), (40, 2, 9, 3), (90, 200, 4, 8)],
    ids=["ties", "sentences", "out of tries", "beyond the band and the farthest move"],
)
def test_edits_are_sacrebleus(length, letters, changes, cases):
    for seed in range(cases):
        pair = post_edited(random.Random(seed), length, letters, changes)
        assert edits(*pair) == translation_edit_rate(*pair)[0], seed


@pytest.mark.parametrize("short", [1, 2, 3, 20])
def test_edits_are_sacrebleus_for_very_unequal_lengths(short):
    draw = random.Random(short)
    for long in (49, 50, 51, 101, 160):
        pair = [draw.choices("abcdefghijklmnopqrst", k=k) for k in (short, long)]
        for sides in (pair, pair[::-1]):
            assert edits(*sides) == translation_edit_rate(*sides)[0], long


def test_several_processes_give_the_same_rates_in_order(monkeypatch):
    draw = random.Random(0)
    lines = ["".join(draw.choices("甲乙丙丁", k=draw.randint(0, 6))) for _ in range(200)]
    alone = hter(lines[:100], lines[100:], "char")
    monkeypatch.setattr(module, "_TOKENS_WORTH_A_POOL", 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert hter(lines[:100], lines[100:], "char") == alone


def test_an_overlong_row_is_refused_by_number():
    assert hter(["天" * MAX_TOKENS], ["天" * MAX_TOKENS], "char") == [0]
    with pytest.raises(UserError, match="Row 2 has 1,001 characters"):
        hter(["天", "天"], ["地", "地" * (MAX_TOKENS + 1)], "char")


def test_default_units():
    assert [default_unit(lang) for lang in ("zh", "zh-CN", "en", "ug")] == ["char"] * 2 + [
        "word"
    ] * 2


def test_mlqe_pe_labels_are_reproduced(shared):
    mt, pe, labels = (
        list(read_lines(shared / f"data/qe/en-zh/dev.{name}"))[:300]
        for name in ("mt", "pe", "hter")
    )
    assert hter(mt, pe, "word") == pytest.approx(list(map(float, labels)), abs=1e-5)


def test_command(mtloom, tmp_path):
    mt, pe = tmp_path / "mt", tmp_path / "pe"
    mt.write_bytes("你好.\r\n\r\n好".encode("gb18030"))
    pe.write_bytes("你好。\n\n好\n".encode("gb18030"))
    done = mtloom("hter", "--unit", "char", "--encoding", "gb18030", mt, pe)
    assert done.stdout == "0.333333\n0.000000\n0.000000\n"


def test_command_names_the_files_of_an_overlong_row(mtloom, tmp_path):
    (tmp_path / "pe").write_text("a\nb\n")
    lines = "a\n" + "b " * 2000
    done = mtloom("hter", "--unit", "word", "-", tmp_path / "pe", stdin=lines, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "pe: Row 2 has 2,000 words" in done.stderr
