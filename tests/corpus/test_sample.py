import re
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations, islice
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from mtloom.files import read_lines
from mtloom.qe.pseudo_pe import SUSPICIOUS_SHARE
from mtloom.sample import FILES, FURTHER_ENGINES, QE_DIRECTIONS
from mtloom.sample.generate import _SENTENCES, _distinct_sentences, generate
from mtloom.sample.grammar import Clause, NounPhrase
from mtloom.sample.lexicon import DRINKS, ME, PLACES, US, VERBS
from mtloom.sample.realisers import chinese, decline, english, spell, uyghur
from mtloom.scoring.correlation import pearson
from mtloom.scoring.hter import default_unit, hter


def generated(folder, seed, scale):
    generate(folder, seed, scale)
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): list(read_lines(path)) for path in files}


@cache
def drawn():
    """What the sample's sentences mean, drawn again from its seed."""
    return list(islice(_distinct_sentences(Random(1)), sum(_SENTENCES.values())))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("sample"), 1, 1.0)


def test_the_listed_files_are_written_and_aligned(sample):
    assert sorted(sample) == sorted(FILES)
    sizes = {(name.partition(".")[0], len(lines)) for name, lines in sample.items()}
    assert len(sizes) == len(dict(sizes))
    assert (dict(sizes)["nmt/ug-zh/train"], dict(sizes)["qe/zh-en/test"]) == (1200, 300)
    assert all(line.strip() for lines in sample.values() for line in lines)


def test_the_seed_decides_the_text(tmp_path):
    first = generated(tmp_path / "first", 1, 0.01)
    assert first == generated(tmp_path / "again", 1, 0.01) != generated(tmp_path / "other", 2, 0.01)


def test_no_sentence_is_in_two_sets(sample):
    sets = [set(sample[name]) for name in FILES if name.endswith((".ug", ".en", ".zh", ".src"))]
    sets.append(set(sample["mono/zh.txt"]))
    shared = {line for one, other in combinations(sets, 2) for line in one & other}
    assert all("\ufffd" in line for line in shared)


def test_only_training_text_is_dirty(sample):
    for lang, dirt in [
        ("zh", "[師書買]"),
        ("zh", "\ufffd"),
        ("ug", "[\ufb50-\ufefc]"),
        ("ug", "．"),
    ]:
        assert re.search(dirt, "".join(sample[f"nmt/ug-zh/train.{lang}"]))
        assert not re.search(dirt, "".join(sample[f"nmt/ug-zh/test.{lang}"]))
    assert re.search("[ａ-ｚ]", "".join(sample["nmt/en-zh/train.en"]))
    assert len(set(sample["nmt/ug-zh/train.ug"])) < 1200


@pytest.mark.parametrize(
    ("noun", "role", "form"),
    [
        ("مەكتەپ", "goal", "مەكتەپكە"),
        ("بازار", "goal", "بازارغا"),
        ("زاۋۇت", "origin", "زاۋۇتتىن"),
        ("قەشقەر", "place", "قەشقەردە"),
        ("ئالما", "object", "ئالمىنى"),
    ],
)
def test_uyghur_cases(noun, role, form):
    assert decline(noun, role) == form


@pytest.mark.parametrize(
    ("person", "past", "negative", "lines"),
    [
        (ME, True, False, ("I drank the tea", "我在学校喝了茶。", "مەن مەكتەپتە چاينى ئىچتىم.")),
        (
            US,
            False,
            True,
            ("We will not drink the tea", "我们不会在学校喝茶。", "بىز مەكتەپتە چاينى ئىچمەيمىز."),
        ),
    ],
)
def test_a_clause_in_three_languages(person, past, negative, lines):
    drink = next(verb for verb in VERBS if verb.word.en == "drink")
    roles = {
        "place": NounPhrase(PLACES.nouns[0], True),
        "object": NounPhrase(DRINKS.nouns[0], True),
    }
    clause = Clause(NounPhrase(person, False), drink, roles, None, past, negative, False)
    assert spell(english(clause, Random(0)), "en") == f"{lines[0]} in the school."
    assert spell(chinese(clause, Random(0)), "zh") == lines[1]
    assert spell(uyghur(clause), "ug") == lines[2]


@pytest.mark.parametrize("direction", QE_DIRECTIONS)
def test_a_source_has_several_right_translations(sample, direction):
    sources, post_edits = (sample[f"qe/{direction}/train.{name}"] for name in ("src", "pe"))
    assert set(Counter(sources).values()) == {12}
    assert len(set(post_edits)) > 1.2 * len(set(sources))
    one, other = (sample[f"qe/{direction}/train.mt.{engine}"] for engine in FURTHER_ENGINES)
    assert one != other


@pytest.mark.parametrize("direction", QE_DIRECTIONS)
def test_few_post_edits_are_worded_as_the_parallel_text_is(sample, direction):
    """A perfect engine would repeat those, which sets off the warning of a leak."""
    source, lang = direction.split("-")
    render, usual = {"en": english, "zh": chinese}[lang], SimpleNamespace(random=lambda: 0.5)
    likeliest = {x.lines[source]: spell(render(x.clause, usual), lang) for x in drawn()}
    pairs = zip(*(sample[f"qe/{direction}/train.{name}"] for name in ("src", "pe")), strict=True)
    assert np.mean([likeliest[src] == pe for src, pe in pairs]) < SUSPICIOUS_SHARE - 0.03


@pytest.mark.parametrize("direction", QE_DIRECTIONS)
def test_errors_show_only_against_the_source(sample, direction):
    unit = default_unit(direction[3:])
    src, mt, pe = (
        sample[f"qe/{direction}/train.{name}"][::3] + sample[f"qe/{direction}/test.{name}"]
        for name in ("src", "mt", "pe")
    )
    labels, seen, new = np.array(hter(mt, pe, unit)), slice(1000), slice(1000, None)
    assert 0.1 < np.mean(labels == 0) < 0.35

    source_length, length = (np.array(list(map(len, lines))) for lines in (src, mt))
    for feature in (source_length, length, length / source_length):
        assert abs(pearson(feature, labels)) < 0.25

    # Ridge regression on the translation's 1- to 3-grams.
    tokens = [line[:-1].lower().split() if unit == "word" else line for line in mt]
    bags = [{tuple(x[i : i + n]) for n in (1, 2, 3) for i in range(len(x))} for x in tokens]
    kernel = np.array([[len(a & b) / (len(a) * len(b)) ** 0.5 for b in bags[seen]] for a in bags])
    weights = np.linalg.solve(kernel[seen] + 3 * np.eye(1000), labels[seen] - labels.mean())
    assert pearson(kernel[new] @ weights, labels[new]) < 0.4

    # Tokens that no right translation of the source has.
    right = defaultdict(set)
    for source, line in zip(src, pe, strict=True):
        right[source].update(line[:-1].lower().split() if unit == "word" else line)
    foreign = [
        np.mean([x not in right[s] for x in own]) for s, own in zip(src, tokens, strict=True)
    ]
    assert pearson(foreign, labels) > 0.9
