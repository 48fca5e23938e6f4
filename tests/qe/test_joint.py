import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloom import QualityEstimator, Search, Translator, UserError
from mtloom.files import read_lines, write_lines, write_records
from mtloom.job import Job
from mtloom.memories import Memories
from mtloom.nmt.translation_folder import Member, TranslationFolder
from mtloom.qe.encoder.fetching import import_encoder
from mtloom.qe.features import compute_features
from mtloom.qe.folds import plan_folds
from mtloom.qe.judging import translate_text
from mtloom.qe.models.joint import JointTexts
from mtloom.qe.models.xlmr import Xlmr
from mtloom.qe.qe_folder import assemble
from mtloom.qe.runs import train_qe
from mtloom.qe.word_labels import bad_characters, doubted_words
from mtloom.settings.qe import QeTraining
from mtloom.text.codec import Codec
from toy import random_model


@pytest.fixture(scope="module")
def encoder(tiny_xlmr, tmp_path_factory):
    import_encoder(str(tiny_xlmr), 1, folder := tmp_path_factory.mktemp("encoder"))
    return folder


@pytest.mark.parametrize(
    ("translation", "post_edit", "bad"),
    [
        ("你好.", "你好。", "001"),
        ("今天 天气  很好", "今天 天空 很好", "001100"),
        ("今天天气很好", "今天天空很好", "000100"),
        ("ねこがいる", "いぬがいる", "11000"),
        ("The cat sat.", "the dog sat.", "0001110000"),
        ("", "x", ""),
    ],
)
def test_words_that_the_post_edit_changed_are_bad(translation, post_edit, bad):
    assert "".join(str(int(x)) for x in bad_characters(translation, post_edit)) == bad


@given(st.text(), st.text())
def test_every_character_but_spaces_has_a_label(translation, post_edit):
    assert len(bad_characters(translation, post_edit)) == len("".join(translation.split()))
    assert not bad_characters(translation, translation).any()


def test_doubted_neighbours_are_joined():
    text = "a big  cat 很好"
    spans = doubted_words(text, np.array([0, 1, 1, 0, 1, 1, 1, 0, 1]), 0.5)
    assert [text[start:end] for start, end, _ in spans] == ["big  cat", "好"]


def test_a_pseudo_post_edit_stands_before_the_translation_and_marks_its_edits(encoder):
    texts = JointTexts.of(Xlmr(encoder, None), ["he"], ["a b"], ["a c"])
    assert texts.starts[0] == 12 and list(texts.edits.values[12:]) == [0, 0, 1, 1, 0]


def test_a_long_source_never_crowds_out_the_translation(encoder):
    texts = JointTexts.of(
        Xlmr(encoder, None), ["a" * 900, "a" * 900, "a"], ["他", "他" * 900, "他" * 900]
    )
    assert list(texts.ids.lengths) == [128, 128, 128]
    assert [len(spans) for spans in texts.spans] == [2, 62, 122]


@pytest.mark.parametrize("post_edits", [True, False])
def test_it_learns_scores_on_any_scale_and_from_post_edits_words(
    encoder, tiny_data, tmp_path, post_edits
):
    """The only error is an `a` in place of a character, and each costs 5."""
    random, rows, truths = np.random.default_rng(0), [], []
    for line in list(read_lines(tiny_data / "qe/en-zh/train.pe")) * 3:
        wrong = (random.random(len(line)) < 0.4 * random.random()) & (np.arange(len(line)) % 2 == 0)
        rows.append({"src": "he", "mt": "".join(np.where(wrong, "a", list(line)))})
        truths.append({"label": 5.0 * wrong.sum()} | ({"pe": line} if post_edits else {}))
    paths = {}
    for name, records in (("rows", rows), ("truths", truths)):
        paths[name] = [tmp_path / f"{name}.train", tmp_path / f"{name}.dev"]
        write_records(paths[name][0], records[40:])
        write_records(paths[name][1], records[:40])
    settings = {"folds": None, "keep_shared_sources": True, "seed": 1}
    plan_folds(rows=paths["rows"], tests=[], src="en", tgt="zh", plan=tmp_path / "plan", **settings)
    common = {"kind": "joint", "predictor": encoder, "frozen_layers": None, "precision": "fp32"}
    features, job = tmp_path / "features", Job(tmp_path)
    compute_features(**common, **paths, pseudo_pe=[], features=features, job=job)
    train_qe(
        **common,
        truths=paths["truths"],
        **{name: tmp_path / name for name in ("plan", "run", "curve")},
        features=[features],
        fold=0,
        fine_tuning=QeTraining(updates=150, batch_size=16, learning_rate=0.01, decay="linear"),
        word_weight=10,
        best_checkpoints=2,
        seed=1,
        job=job,
    )
    model = tmp_path / "model"
    assemble(
        runs=[tmp_path / "run"],
        predictors={"xlmr": encoder},
        engine=None,
        rows=paths["rows"][0],
        truth=paths["truths"][0],
        places=[{"part": "own", "base": "xlmr"}],
        good_labels="low",
        src="en",
        tgt="zh",
        model=model,
    )
    assert not (model / "predictors/xlmr/encoder.safetensors").exists()  # all of it was trained

    estimator = QualityEstimator(model, precision="fp32", guard=False)
    found = estimator.estimate(["he"] * 40, [row["mt"] for row in rows[:40]])
    errors = [each.score - truth["label"] for each, truth in zip(found, truths, strict=False)]
    assert np.abs(errors).mean() < 0.5 * np.std([truth["label"] for truth in truths])
    assert estimator.marks_words == post_edits
    doubted = [
        row["mt"][a:b] for each, row in zip(found, rows, strict=False) for a, b in each.doubted
    ]
    planted = sum(row["mt"].count("a") for row in rows[:40])
    assert doubted.count("a") > 0.8 * max(planted, len(doubted)) if post_edits else not doubted
    check_as_a_judge(model, tmp_path)


def check_as_a_judge(judge, folder):
    """Low labels are good, so the step must take the hypothesis with the lowest score."""
    en, zh = (Codec.from_symbols(x, [f"{x}_S" for x in "ahe他了"], "char") for x in ("en", "zh"))
    toy = random_model(vocabulary=len(en))
    for name, sides in (("en_zh", (en, zh)), ("zh_en", (zh, en))):
        TranslationFolder(*sides, [Member(toy.sizes, toy.state_dict())], 64).save(folder / name)
    write_lines(folder / "text", lines := ["he", "ah", "eh", "he ha"])
    call = {"judge": judge, "search": Search(), "seed": 1, "precision": "fp32"}
    call |= {"text": folder / "text", "translation": folder / "chosen"}
    call |= {"job": Job(folder, memories=Memories(folder / "memories"))}
    translate_text(model=folder / "en_zh", **call)

    estimate = QualityEstimator(judge, precision="fp32").estimate
    lists = Translator(folder / "en_zh", precision="fp32").nbest(lines, 5)
    spreads = []
    for line, chosen, listed in zip(lines, read_lines(folder / "chosen"), lists, strict=True):
        texts = [chosen, *(x.text for x in listed)]
        own, *others = (x.score for x in estimate([line] * len(texts), texts))
        assert chosen in texts[1:] and own == pytest.approx(min(others), abs=1e-3)
        spreads.append(np.ptp(others))
    assert max(spreads) > 0.1
    with pytest.raises(UserError, match="judges en to zh, and the model translates zh to en"):
        translate_text(model=folder / "zh_en", **call)
