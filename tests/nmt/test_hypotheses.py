"""N-best lists, choosing among them, and scoring given translations."""

import math
import subprocess
import sys

import pytest

from mtloom import Search, Translator, UserError
from mtloom.files import read_json
from mtloom.lines.choosing import by_consensus
from mtloom.nmt.combine import assemble
from mtloom.text.codec import Codec
from toy import CODEC, KINDS, random_model, save_model, sentences

LINES = [CODEC.decode(ids) for ids in sentences(6, seed=3, longest=4)]
LETTERS = Codec.from_symbols("en", [f"{x}_S" for x in "AGbdeo.12%"], "char")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return [save_model(folder / kind, random_model(kind)) for kind in KINDS]


@pytest.fixture(scope="module")
def speller(tmp_path_factory):
    """A model of raw text, which writes noise."""
    model = random_model(vocabulary=len(LETTERS))
    return save_model(tmp_path_factory.mktemp("speller"), model, LETTERS)


def opened(*models, judge=None, **search):
    return Translator(*models, search=Search(**search), precision="fp32", judge=judge)


@pytest.mark.parametrize("members", [1, 2])
def test_rescoring_a_hypothesis_gives_its_search_score(models, members):
    translator = opened(*models[:members], beam=3, length_penalty=0.7)
    lists = translator.nbest(LINES, 3)
    assert {len({x.text for x in each}) for each in lists} == {3}
    pairs = [(line, x) for line, each in zip(LINES, lists, strict=True) for x in each]
    found = translator.score([line for line, _ in pairs], [x.text for _, x in pairs])
    assert [x.score for x in found] == pytest.approx([x.score for _, x in pairs], abs=1e-4)
    assert [x.length for x in found] == [len(x.text.split()) + 1 for _, x in pairs]


def test_any_pair_has_a_score(models):
    score = opened(models[0]).score
    empty, unknown, endless = score(["", "?", "w1"], ["", "?", "w1 " * 2048])
    assert math.isfinite(empty.score + unknown.score) and endless.score == -math.inf
    assert score([], []) == []
    with pytest.raises(UserError, match="2 sources and 1 translations"):
        score(["w1", "w2"], ["w1"])


@pytest.mark.parametrize("search", [{}, {"sample_from": 4}, {"mbr": True}], ids=str)
def test_one_hypothesis_is_the_translation(speller, search):
    translator, lines = opened(speller, beam=3, **search), ["Go. Add.", "", "Go {x} do"]
    assert [x.text for (x,) in translator.nbest(lines, 1)] == translator.translate(lines)


def test_a_list_begins_with_the_translation_and_all_of_it_keeps_the_spans(speller):
    translator, line = opened(speller, beam=4), "Go {x} to 😀 Омск. Add a@b.de"
    (found,) = translator.nbest([line], 4)
    assert len(found) > 1 and found[0].text == translator.translate([line])[0]
    assert [x.score for x in found] == sorted((x.score for x in found), reverse=True)
    assert {x.text.count(span) for x in found for span in ("{x}", "😀", "Омск", "a@b.de")} == {1}
    with pytest.raises(UserError, match="A beam of 4 gives 1 to 4 hypotheses, not 5"):
        translator.nbest([line], 5)


def test_a_line_is_translated_as_its_sentences_are_apart(speller):
    translate = opened(speller, beam=2).translate
    assert translate(["Go. Add. Go."]) == [" ".join(translate(["Go.", "Add.", "Go."]))]
    whole = Translator(speller, search=Search(beam=2), precision="fp32", split=False)
    assert whole.translate(["Go. Add. Go."]) != translate(["Go. Add. Go."])


@pytest.mark.parametrize("search", [{}, {"sample_from": 9}], ids=str)
def test_mbr_and_a_judge_choose_among_the_same_hypotheses(models, search):
    def judge(sources, translations):
        return [translation.count("w1") for translation in translations]

    lists = [[x.text for x in each] for each in opened(models[0], **search).nbest(LINES, 5)]
    for options, scores in [
        ({"mbr": True}, by_consensus(LINES, lists)),
        ({"judge": judge}, [judge(LINES, texts) for texts in lists]),
    ]:
        expected = [texts[x.index(max(x))] for texts, x in zip(lists, scores, strict=True)]
        assert opened(models[0], **options, **search).translate(LINES) == expected
        assert expected != [texts[0] for texts in lists]


def test_a_folder_keeps_mbr_and_names_it_only_if_it_is_used(models, tmp_path):
    assemble(members=models[:1], search=Search(mbr=True), seed=1, model=tmp_path)
    assert Translator(tmp_path).search.mbr
    assert "mbr" not in read_json(models[0] / "model.json")["search"]


def test_the_command_lists_a_line_when_it_comes_and_counts_lost_numbers(speller):
    command = [
        sys.executable,
        "-m",
        "mtloom",
        "translate",
        speller,
        "--nbest=6",
        "--precision=fp32",
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        for number, line in enumerate(["Go 7", "", "Add"], 1):
            print(line, file=process.stdin, flush=True)
            for text, score in opened(speller, beam=6).nbest([line], 6)[0]:
                assert process.stdout.readline() == f"{number}\t{score:.4f}\t{text}\n"
        assert process.communicate() == ("", "A number is changed or lost in 1 of 1 lines.\n")
