import numpy as np
import pytest
import torch

from mtloom import Search, Translator, UserError
from mtloom.nmt import fuzzy_matches
from mtloom.nmt.combine import average, ensemble
from mtloom.nmt.exported.export import export_model
from mtloom.nmt.fuzzy_matches import LEAST_SIMILARITY, FuzzyMatches
from mtloom.nmt.pairs import Corpus, Pairs
from mtloom.nmt.translation_folder import Member, TranslationFolder
from mtloom.text.encoded import write_sentences
from mtloom.text.vocabulary import BOS, EOS, PAD, Vocabulary
from mtloom.training.batches import Ragged
from toy import (
    CODEC,
    KINDS,
    random_model,
    run_training,
    save_model,
    sentences,
    sizes,
    training_call,
)

PIECES = Vocabulary(
    ["a", "ھ@@", "ۆججەت", "文", "open@@", "ing", "ھۆججەت", "😀", "the", "c@@", "%s", "件"]
)


def kept(sources, targets, vocabulary=CODEC.vocabulary):
    return FuzzyMatches.gather([(Ragged.of(sources), Ragged.of(targets))], vocabulary)


def found(matches, sources, **options):
    return [match.tolist() for match in matches.find(Ragged.of(sources), **options)]


def ngrams(ids):
    text = "".join(f"{PIECES.symbols[x]} " for x in ids).replace("@@ ", "")
    characters = f"\0 {text}"
    ends = [characters[start:].encode() for start in range(len(characters))]
    return {end[:8].ljust(8, b"\0") for end in ends if len(end) > 6 or end is ends[0]}


@pytest.mark.parametrize("in_training", [False, True])
@pytest.mark.parametrize("most", [20, 1000])
def test_the_match_is_the_one_that_a_plain_comparison_finds(monkeypatch, in_training, most):
    monkeypatch.setattr(fuzzy_matches, "MOST_SOURCES_PER_NGRAM", most)
    monkeypatch.setattr(fuzzy_matches, "SENTENCES_AT_ONCE", 7)
    sources = list(map(list, dict.fromkeys(map(tuple, sentences(150, 1)))))
    stored, queries = list(map(ngrams, sources)), [*sentences(40, 2), [], *sources[:20]]
    common = {x for own in stored for x in own if sum(x in each for each in stored) > most}
    expected = []
    for own in (ngrams(query) - common for query in queries):
        dice = np.array([2 * len(own & x) / max(1, len(own) + len(x - common)) for x in stored])
        dice[(dice == 1) & in_training] = 0
        expected.append([dice.argmax()] if dice.max() >= LEAST_SIMILARITY else [])
    matches = kept(sources, [[number] for number in range(len(sources))], PIECES)
    assert found(matches, queries, in_training=in_training) == expected
    assert [] in expected and sum(map(len, expected)) > 20


def test_a_word_matches_however_it_is_cut():
    assert found(kept([[5, 6]], [[9]], PIECES), [[10]]) == [[9]]


def test_with_no_pairs_nothing_matches():
    assert found(kept([[4], []], [[], [5]]), [[4]]) == [[]]


def test_of_too_many_pairs_an_even_share_is_kept(monkeypatch):
    monkeypatch.setattr(fuzzy_matches, "MOST_PAIRS", 3)
    rows = [[number] for number in range(4, 13)]
    assert kept(rows, rows).targets.values.tolist() == [4, 8, 12]


def test_a_match_follows_its_source_in_a_batch():
    sides = Ragged.of([[5, 6], [7]]), Ragged.of([[8], [9]])
    pairs = Pairs("", [Corpus(*sides, tag=4, matches=Ragged.of([[], [10, 11]]))], 8)
    assert pairs.collate(np.arange(2), None)[0].tolist() == [
        [4, 5, 6, EOS, PAD, PAD],
        [4, 7, BOS, 10, 11, EOS],
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_without_a_match_the_model_is_the_plain_one(kind):
    source, previous = torch.tensor([[5, 6, EOS], [7, EOS, PAD]]), torch.tensor([[EOS, 4]] * 2)
    with_matches, plain = (random_model(kind, fuzzy_matches=x) for x in (True, False))
    assert torch.equal(with_matches(source, previous), plain(source, previous))


@pytest.fixture
def folder(tmp_path):
    model, matches = random_model(fuzzy_matches=True), kept(sentences(80, 1), sentences(80, 2))
    members = [Member(model.sizes, model.state_dict())]
    TranslationFolder(CODEC, CODEC, members, 64, matches=matches).save(tmp_path / "reading")
    return tmp_path / "reading"


def test_search_and_scoring_read_the_same_match_in_any_batch(folder, tmp_path):
    average([folder, folder], tmp_path / "mean")
    lines = list(map(CODEC.decode, sentences(12, 3)))
    translator = Translator(tmp_path / "mean", search=Search(beam=2), precision="fp32")
    texts, scores = zip(*(best for (best,) in translator.nbest(lines, 1)), strict=True)
    assert list(texts) == [translator.translate([line])[0] for line in lines]
    assert [x.score for x in translator.score(lines, texts)] == pytest.approx(scores, abs=1e-4)
    plain = Translator(save_model(tmp_path / "plain", random_model()), precision="fp32")
    assert [x.score for x in plain.score(lines, texts)] != pytest.approx(scores, abs=1e-3)


def test_what_cannot_read_matches_is_refused(folder, tmp_path):
    with pytest.raises(UserError, match="Only some"):
        ensemble([folder, save_model(tmp_path / "plain", random_model())], tmp_path / "both")
    with pytest.raises(UserError, match="fuzzy matches"):
        export_model(folder, tmp_path / "exported")


def test_fine_tuning_keeps_new_real_pairs_before_its_parents(tmp_path):
    call = training_call(tmp_path, sizes(fuzzy_matches=True), updates=2)
    run_training(tmp_path / "first", call)
    old = next(row for row in sentences(600, 1) if len(row) > 5)
    for name, rows in {"new": [old], "made": [[4] * 9], "target": [[5]]}.items():
        write_sentences(tmp_path / name, rows, len(CODEC))
    call["sources"] = {"distilled": tmp_path / "made", "real": tmp_path / "new"}
    call["targets"] = dict.fromkeys(call["sources"], tmp_path / "target")
    run_training(tmp_path / "second", call | {"parent": tmp_path / "first/model"})
    first, second = (TranslationFolder.open(tmp_path / x / "model") for x in ("first", "second"))
    assert [found(x.matches, [old]) for x in (first, second)] == [[old[::-1]], [[5]]]
    assert len(first.matches.sources.lengths) == len(second.matches.sources.lengths)
