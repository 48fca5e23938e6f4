"""Models that fairseq trained, once imported, compute what fairseq computes."""

import json
import math
import os
import subprocess
from pathlib import Path

import pytest
import torch

from mtloom.engines.translator import Translator
from mtloom.files import write_lines
from mtloom.nmt.fairseq import convert
from mtloom.nmt.fairseq.importing import Side, import_checkpoint
from mtloom.nmt.loss import smoothed_loss
from mtloom.nmt.search import search
from mtloom.nmt.translation_folder import TranslationFolder
from mtloom.settings.nmt import Search
from mtloom.text.vocabulary import EOS, PAD

MODELS = ["transformer-pre", "transformer-post", "dynconv-pre", "dynconv-post"]
TEST_PAIRS = 60


@pytest.fixture(scope="module")
def folder(fairseq_bin, easy_pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracle")
    for name, pairs in (("train", easy_pairs(2000, 1)), ("test", easy_pairs(TEST_PAIRS, 2))):
        for lang, lines in zip(("aa", "bb"), zip(*pairs, strict=True), strict=True):
            write_lines(folder / f"{name}.{lang}", lines)
    done = subprocess.run(
        [fairseq_bin / "python", "-E", Path(__file__).with_name("oracle.py")],
        cwd=folder,
        env=os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    for name in MODELS:
        checkpoint, out = folder / name / "checkpoint_last.pt", folder / name / "imported"
        import_checkpoint(checkpoint, folder / "bin", out, Side(), Side())
    return folder


def padded_on_the_right(rows):
    return torch.nn.utils.rnn.pad_sequence(list(rows), batch_first=True, padding_value=PAD)


@pytest.mark.parametrize("name", MODELS)
def test_logits(folder, name, record_property):
    theirs = torch.load(folder / name / "forward.pt")
    (model,) = TranslationFolder.open(folder / name / "imported").models()
    source = padded_on_the_right(row[row != PAD] for row in theirs["src_tokens"])
    with torch.no_grad():
        logits = model(source, theirs["prev_output_tokens"])
    difference = (logits - theirs["logits"])[theirs["target"] != PAD].abs().max().item()
    record_property("largest difference", difference)
    assert difference < 1e-4


@pytest.mark.parametrize("name", [*MODELS, "ensemble"])
def test_beam_5(folder, easy_pairs, name, record_property):
    scores, lines = zip(*json.loads((folder / "found.json").read_text())[name], strict=True)
    sources, targets = zip(*easy_pairs(TEST_PAIRS, 2), strict=True)
    right = sum(line == target for line, target in zip(lines, targets, strict=True))
    record_property("right", right)
    assert right >= TEST_PAIRS // 4 and len(set(lines)) > TEST_PAIRS * 0.9  # it has learnt

    members = [folder / x / "imported" for x in (MODELS if name == "ensemble" else [name])]
    translator = Translator(*members, device="cpu", precision="fp32")
    assert translator.translate(sources) == list(lines)
    ids = translator.model.source.encode(sources)
    source = padded_on_the_right(torch.tensor([*row, EOS]) for row in ids)
    found = search(translator.model.runner.models, source, Search(beam=5))
    assert found.scores == pytest.approx([score * math.log(2) for score in scores], abs=1e-4)


def test_smoothed_loss(folder):
    """fairseq's 0.1 is spread over the V - 1 wrong pieces, and ours over all V."""
    theirs = torch.load(folder / MODELS[0] / "forward.pt")
    size = theirs["logits"].size(-1)
    ours = smoothed_loss(theirs["logits"], theirs["target"], 0.1 * size / (size - 1))
    assert ours.item() == pytest.approx(theirs["loss"].item(), rel=1e-5)


def test_configuration_as_omegaconf_objects(folder, tmp_path):
    import_checkpoint(folder / "omegaconf.pt", folder / "bin", tmp_path / "out", Side(), Side())
    for name in ("model.json", "member-1.safetensors"):
        expected = (folder / "dynconv-pre/imported" / name).read_bytes()
        assert (tmp_path / "out" / name).read_bytes() == expected


def test_every_model_option_is_accounted_for(folder):
    read = {
        *convert.FIXED, *convert.OFF, *convert.ALSO_WIDTH, *convert.SAME_NAME,
        *(name for names in convert.SHARED.values() for name in names),
        "encoder_kernel_size_list", "decoder_kernel_size_list", "max_source_positions",
        "share_all_embeddings", "share_decoder_input_output_embed",
    }  # fmt: skip
    only_for_training = {
        "activation_dropout", "relu_dropout", "weight_dropout", "encoder_layerdrop",
        "decoder_layerdrop", "quant_noise_pq", "quant_noise_pq_block_size", "encoder_embed_path",
        "decoder_embed_path", "checkpoint_activations", "offload_activations", "export",
        "min_params_to_wrap", "max_target_positions",
    }  # fmt: skip
    parts_of_refused_options = {
        "adaptive_softmax_dropout", "adaptive_softmax_factor", "tie_adaptive_weights",
        "tie_adaptive_proj", "base_sublayers", "base_shuffle",
    }  # fmt: skip
    options = set(json.loads((folder / "options.json").read_text()))
    assert options - read - only_for_training - parts_of_refused_options == set()
