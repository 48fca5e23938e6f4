import math
import random
from itertools import zip_longest

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from mtloom.scoring.translation import bleu5_sbp, bleu_terms, chrf_terms, measure

LINE = st.text("天气好，ab. ", max_size=14)


def test_a_case_worked_by_hand():
    cells = measure(["今天的天气很好。"], [["今天的天气不错。"]], "zh", 1).cells
    assert (cells["bleu"], cells["bleu5_sbp"]) == ("54.11", "46.37")


@settings(max_examples=15)
@given(
    st.lists(st.tuples(LINE, LINE, st.none() | LINE), min_size=1, max_size=6),
    st.sampled_from([("zh", "zh"), ("zh-CN", "zh"), ("en", "13a"), ("ja", "char")]),
)
def test_bleu_chrf_and_signature_equal_sacrebleus(segments, language):
    translations, *streams = zip(*segments, strict=True)
    references = [[line for line in segment[1:] if line is not None] for segment in segments]
    cells = measure(translations, references, language[0], 1).cells
    bleu = sacrebleu.BLEU(tokenize=language[1])
    assert cells["bleu"] == f"{bleu.corpus_score(translations, streams).score:.2f}"
    assert cells["chrf"] == f"{sacrebleu.corpus_chrf(translations, streams).score:.2f}"
    assert cells["signature"] == str(bleu.get_signature())


@pytest.mark.parametrize("most_references", [1, 3])
@pytest.mark.parametrize("tokeniser", ["zh", "13a", "char"])
def test_each_segments_counts_are_sacrebleus(tokeniser, most_references):
    draw = random.Random(most_references)

    def line():
        return "".join(draw.choices("天天天𠀀aa  ,\u3000", k=draw.choice([0, 1, 4, 6, 8, 40])))

    lines = [line() for _ in range(300)]
    references = [[line() for _ in range(draw.randint(1, most_references))] for _ in lines]
    bleu, streams = sacrebleu.BLEU(tokenize=tokeniser), list(zip_longest(*references))
    for ours, metric in (
        (bleu_terms(bleu, lines, references), bleu),
        (chrf_terms(lines, references), sacrebleu.CHRF()),
    ):
        assert ours.tolist() == metric._extract_corpus_statistics(lines, streams)


def test_only_bleu5_sbp_folds_width():
    cells = measure(["好,我们明天见!"], [["好，我们明天见！"]], "zh", 1).cells
    assert float(cells["bleu"]) < float(cells["bleu5_sbp"]) == 100


def test_a_long_segment_does_not_make_up_for_a_short_one():
    # 16 characters a side. Of each order's n-grams, the two that reach `xy` are wrong.
    precisions = [(16 - 2 * n - 2) / (16 - 2 * n) for n in range(5)]
    expected = 100 * math.exp(1 - 16 / (6 + 8)) * math.prod(precisions) ** (1 / 5)
    assert bleu5_sbp(["abcdef", "abcdefghxy"], [["abcdefgh"]] * 2) == pytest.approx(expected)


def test_command_takes_several_references(mtloom, tmp_path):
    (tmp_path / "one").write_text("今天的天气很好。\n完全不同\n", "utf-8")
    (tmp_path / "two").write_text("毫无关系\n我们明天\u2028再见。\n", "utf-8")
    translations = "今天的天气很好。\n我们明天再见。\n"
    done = mtloom("score", "--lang", "zh", "-", "one", "two", stdin=translations, cwd=tmp_path)
    header, line = (line.split("\t") for line in done.stdout.splitlines())
    assert (" ".join(header), line[:6]) == (
        "n bleu bleu_low bleu_high chrf bleu5_sbp signature",
        ["2", *["100.00"] * 5],
    )
    assert line[6].startswith("nrefs:2|")


def test_command_passes_on_its_seed_and_encoding(mtloom, tmp_path):
    translations = [f"第{n}天的天气{'很' * n}好。" for n in range(30)]
    (tmp_path / "hyp").write_text("\n".join(translations), "utf-16")
    (tmp_path / "ref").write_text("今天的天气很好。\n" * 30, "utf-16")
    options = ("--lang", "zh", "--seed", 7, "--encoding", "utf-16")
    printed = mtloom("score", *options, "hyp", "ref", cwd=tmp_path).stdout.splitlines()[1]
    cells = measure(translations, [["今天的天气很好。"]] * 30, "zh", 7).cells
    assert printed.split("\t") == list(cells.values())


@pytest.mark.parametrize("command", [("score", "--lang", "zh"), ("hter", "--unit", "char")])
def test_commands_refuse_unequal_counts(mtloom, tmp_path, command):
    (tmp_path / "three").write_text("a\n" * 3)
    (tmp_path / "four").write_text("a\n" * 4)
    done = mtloom(*command, "three", "four", check=False, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "three has 3 segments, but four has 4" in done.stderr
