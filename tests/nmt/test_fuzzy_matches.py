import numpy as np
import pytest
import torch

from mtloom import Search, Translator, UserError
from mtloom.nmt import fuzzy_matches
from mtloom.nmt.combine import assemble, keep_pairs
from mtloom.nmt.fuzzy_matches import LEAST_SIMILARITY, MOST_MATCHES, KeptPairs, Matches
from mtloom.nmt.guide import Guide
from mtloom.text.encoded import write_sentences
from mtloom.text.vocabulary import EOS, PAD, Vocabulary
from mtloom.training.batches import Ragged
from toy import CODEC, random_model, save_model, sentences

PIECES = Vocabulary(
    ["a", "ھ@@", "ۆججەت", "文", "open@@", "ing", "ھۆججەت", "😀", "the", "c@@", "%s", "件"]
)
SOURCES, TARGETS = sentences(40, 1), sentences(40, 2)
LINES = list(map(CODEC.decode, sentences(12, 3)))


def kept(sources, targets):
    return KeptPairs.choose(Ragged.of(sources), Ragged.of(targets), PIECES)


def ngrams(ids):
    text = "\0 " + "".join(f"{PIECES.symbols[x]} " for x in ids).replace("@@ ", "")
    ends = [text[start:].encode() for start in range(len(text))]
    return {end[:8].ljust(8, b"\0") for end in ends if len(end) > 6 or end is ends[0]}


@pytest.mark.parametrize("most", [20, 1000])
def test_the_matches_are_those_that_a_plain_comparison_finds(monkeypatch, most):
    monkeypatch.setattr(fuzzy_matches, "MOST_SOURCES_PER_NGRAM", most)
    monkeypatch.setattr(fuzzy_matches, "SENTENCES_AT_ONCE", 7)
    sources = sentences(150, 1)
    stored, queries = list(map(ngrams, sources)), [*sentences(40, 2), [], *sources[:20]]
    common = {x for own in stored for x in own if sum(x in each for each in stored) > most}
    found = kept(sources, [[100 + n] for n in range(150)]).matches(Ragged.of(queries))
    for query, pieces, pulls in zip(queries, *found, strict=True):
        own = ngrams(query) - common
        dice = np.array([2 * len(own & x) / max(1, len(own) + len(x - common)) for x in stored])
        best = [n for n in np.argsort(-dice, kind="stable") if dice[n] > LEAST_SIMILARITY]
        assert (pieces[pieces > EOS] - 100).tolist() == best[:MOST_MATCHES]
        assert pulls[pieces > EOS] == pytest.approx(dice[best[:MOST_MATCHES]] - LEAST_SIMILARITY)
    assert {0, MOST_MATCHES} < set((found.pieces > EOS).sum(1))


def test_a_word_matches_however_it_is_cut():
    found = kept([[5, 6]], [[9]]).matches(Ragged.of([[10], [7]]))
    assert found.pieces.tolist() == [[EOS, 9, EOS], [EOS, PAD, PAD]]
    assert found.pulls == pytest.approx(np.array([[0, 0.8, 0.8], [0, 0, 0]]))


def test_with_no_pairs_nothing_matches():
    assert kept([[4], []], [[], [5]]).matches(Ragged.of([[4]])).pieces.tolist() == [[EOS]]


def test_of_too_many_pairs_an_even_share_is_kept(monkeypatch):
    monkeypatch.setattr(fuzzy_matches, "MOST_PAIRS", 3)
    rows = [[number] for number in range(4, 13)]
    assert kept(rows, rows).targets.values.tolist() == [4, 8, 12]


def test_a_piece_gains_by_its_match_and_by_what_leads_up_to_it():
    pieces, pulls = (
        np.array([[EOS, 4, 5, EOS, 5, 6, EOS]]),
        np.float32([[0, 1, 1, 1, 0.5, 0.5, 0.5]]),
    )
    guide = Guide(Matches(pieces, pulls), 1 / 3, torch.device("cpu"))

    def gains(last):
        found = guide.step(torch.zeros(1, 1, 8), torch.tensor([[last]]), torch.tensor([[0]]))[0, 0]
        return (found - found[7])[[EOS, 4, 5, 6]].tolist()

    assert gains(EOS) == pytest.approx([0, 3, 2, 1], abs=1e-5)
    assert gains(4) == pytest.approx([0, 2, 4, 1], abs=1e-5)
    assert gains(5) == pytest.approx([3, 2, 2, 1.5], abs=1e-5)


@pytest.fixture
def with_pairs(tmp_path):
    for name, rows in (("source", SOURCES), ("target", TARGETS)):
        write_sentences(tmp_path / name, rows, len(CODEC))
    plain = save_model(tmp_path / "plain", random_model())
    keep_pairs(plain, tmp_path / "source", tmp_path / "target", tmp_path / "with")
    return tmp_path / "with"


def opened(*models, **search):
    return Translator(*models, search=Search(**search), precision="fp32")


@pytest.mark.parametrize("members", [1, 2])
def test_search_and_scoring_follow_the_same_matches_in_any_batch(with_pairs, members):
    translator = opened(*[with_pairs] * members, beam=3, match_weight=0.5)
    texts, scores = zip(*(best for (best,) in translator.nbest(LINES, 1)), strict=True)
    assert list(texts) == [translator.translate([line])[0] for line in LINES]
    assert [x.score for x in translator.score(LINES, texts)] == pytest.approx(scores, abs=1e-4)
    assert list(texts) != opened(with_pairs, beam=3).translate(LINES)


@pytest.mark.parametrize("search", [{"beam": 1}, {"beam": 4}, {"sample_from": 3}])
def test_with_a_high_weight_a_known_source_starts_as_its_translation(with_pairs, search):
    pairs = [(x, y) for x, y in zip(SOURCES, TARGETS, strict=True) if len(x) > 6 and len(y) > 3]
    sources, targets = (list(map(CODEC.decode, side)) for side in zip(*pairs, strict=True))
    found = opened(with_pairs, match_weight=10, **search).translate(sources)
    assert [x.split()[:2] for x in found] == [x.split()[:2] for x in targets]


def test_a_model_keeps_training_pairs_only_if_its_search_follows_them(with_pairs, mtloom):
    for weight in (0, 1):
        model = with_pairs.with_name(str(weight))
        assemble(members=[with_pairs], search=Search(match_weight=weight), seed=1, model=model)
        assert (model / fuzzy_matches.FILE).exists() == bool(weight)
    expected = opened(with_pairs.with_name("plain")).translate(LINES)
    done = mtloom(
        "translate", model, "--match-weight=0", "--precision=fp32", stdin="\n".join(LINES)
    )
    assert done.stdout.splitlines() == expected != Translator(model).translate(LINES)
    with pytest.raises(UserError, match="keeps no training pairs"):
        opened(with_pairs.with_name("0"), match_weight=1).translate(LINES)
