"""Fine-tuning each family of transformers models in our loop."""

import numpy as np
import pytest
import torch

from mtloom import UserError
from mtloom.engines.fine_tuning import FineTuning, fine_tune
from mtloom.engines.pretrained import Pretrained, load_pretrained
from mtloom.files import read_json, write_lines
from mtloom.nmt.pairs import Corpus, Pairs
from mtloom.settings.nmt import NmtTraining, Search
from mtloom.training.batches import Ragged
from mtloom.training.device import choose_device
from mtloom.training.loop import Interrupted
from toy import places
from training_tools import before_batch, terminate

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")

SOURCES, TARGETS = ["he left the old town", "she stays"], ["she stays", "he left the town"]
# Each family's own name for German.
FAMILIES = {"nllb": "deu_Latn", "m2m": "de", "mbart": "de_DE", "mbart50": "de_DE"}
FAMILIES |= {"marian-one": None, "t5": None}


def schedule(**changes):
    usual = {"updates": 6, "learning_rate": 0.03, "validate_every": 6, "batch_tokens": 200}
    return NmtTraining(**usual | {"label_smoothing": 0, "max_length": 64} | changes)


def tune(folder, parent, targets=TARGETS, precision="fp32", **changes):
    outputs, job = places(folder)
    write_lines(source := folder / "source", SOURCES)
    write_lines(target := folder / "target", targets)
    fine_tune(
        parent=parent,
        sources={"real": source},
        targets={"real": target},
        dev_source=source,
        dev_target=target,
        src="en",
        tgt="de",
        prefix=None,
        languages=None,
        training=schedule(**changes),
        upsample=None,
        seed=1,
        precision=precision,
        model=outputs["model"],
        curve=outputs["curve"],
        job=job,
    )
    return outputs["model"]


def engine_of(folder):
    return Pretrained(folder, "en", "de", Search(beam=1), choose_device("cpu", "fp32"))


@pytest.mark.parametrize(("name", "language"), FAMILIES.items())
def test_the_loss_is_that_of_transformers_own_training(models, name, language):
    engine = engine_of(models / name)
    sides = engine.source_ids(SOURCES), engine.target_ids(TARGETS)
    corpus = Corpus(*(Ragged.of([[x + 4 for x in ids] for ids in side]) for side in sides))
    task, both = FineTuning(engine, Pairs("", [corpus], 64), [], schedule()), np.arange(2)
    ours = task.loss(*task.collate(both, False)) / task.size(both)

    tokenizer = engine.tokenizer
    tokenizer.tgt_lang = language
    sources = [engine.prefix + line for line in SOURCES]
    batch = tokenizer(sources, text_target=TARGETS, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    if name == "mbart":  # it also learns to write its language after the end, which nothing reads
        start = engine.model.prepare_decoder_input_ids_from_labels(batch["labels"])
        batch["decoder_input_ids"] = start
        batch["labels"][batch["labels"] == start[0, 0]] = -100
    assert ours.item() == pytest.approx(engine.model(**batch).loss.item(), abs=1e-5)


@pytest.mark.parametrize("name", ["nllb", "marian-one", "t5"])
def test_half_precision_trains_and_saves_exact_weights(models, tmp_path, name):
    before = load_pretrained(str(models / name))[1].state_dict()
    tuned = tune(tmp_path, models / name, precision="bf16", learning_rate=1e-5, updates=1)
    after = load_pretrained(str(tuned))[1].state_dict()
    assert 0 < max((after[x] - before[x]).abs().max() for x in before) < 2e-5


def test_it_learns_its_pairs(models, tmp_path):
    targets = ["town", "he"]
    engine = engine_of(tune(tmp_path, models / "t5", targets, updates=120, validate_every=40))
    assert next(engine(SOURCES)) == dict(zip(SOURCES, targets, strict=True))
    validations = read_json(tmp_path / "curve")["translation"]["validations"]
    assert max(x["score"] for x in validations) == pytest.approx(100)


def test_a_stopped_run_resumes_to_the_same_weights(models, tmp_path, monkeypatch):
    whole = tune(tmp_path / "whole", models / "t5")
    with monkeypatch.context() as patch, pytest.raises(Interrupted, match="update 3"):
        before_batch(patch, 3, terminate, FineTuning)
        tune(tmp_path / "stopped", models / "t5")
    resumed = tune(tmp_path / "stopped", models / "t5")
    torch.testing.assert_close(
        *(load_pretrained(str(x))[1].state_dict() for x in (whole, resumed)), rtol=0, atol=0
    )


def test_a_script_that_the_tokeniser_lacks_is_refused(models, tmp_path):
    with pytest.raises(UserError, match=r"does not know \d+% of the de pieces"):
        tune(tmp_path, models / "m2m", targets=["她留下", "他走了"])


def test_a_tuned_model_reads_normalised_text_and_writes_ordinary_chinese(models, tmp_path):
    folder = tune(tmp_path, models / "marian-one", updates=1)
    engine = Pretrained(folder, "en", "zh", Search(beam=1), choose_device("cpu", "fp32"))
    assert engine.source_ids(["ｈe\u200b left"]) == engine.source_ids(["he left"])
    engine.tokenizer.batch_decode = lambda *_, **__: ["他走了,她留下!"]
    assert next(engine(["he left"])) == {"he left": "他走了，她留下！"}
