"""The importer on checkpoints made by hand. These need no fairseq."""

import argparse
import os
import subprocess
import sys
import types

import pytest
import torch
from click.testing import CliRunner

from mtloom.cli.import_fairseq import import_fairseq
from mtloom.errors import UserError
from mtloom.files import write_lines
from mtloom.nmt.translation_folder import TranslationFolder
from mtloom.text.codec import Codec

SYMBOLS = ["low@@", "er", "a_S", "madeupword0000"]
WIDTH, INNER, VOCABULARY = 8, 12, 4 + len(SYMBOLS)


def options(arch="transformer", **changes):
    sizes = {"layers": 1, "embed_dim": WIDTH, "ffn_embed_dim": INNER, "attention_heads": 2}
    sizes["normalize_before"] = False
    if arch.startswith("lightconv"):
        sizes |= {"kernel_size_list": [3], "glu": False, "conv_type": "dynamic"}
    both = {f"{side}_{name}": x for side in ("encoder", "decoder") for name, x in sizes.items()}
    rest = {"arch": arch, "dropout": 0.1, "source_lang": "de", "target_lang": "en"}
    return argparse.Namespace(**both | rest | changes)


def weights(arch="transformer", old=False):
    """The same numbers under the names of fairseq 0.12, or of 0.6."""
    generator, found = torch.Generator().manual_seed(1), {}

    def add(name, *shape):
        found[name] = torch.randn(shape, generator=generator)

    def linear(name, *shape):
        add(f"{name}.weight", *shape)
        add(f"{name}.bias", shape[0])

    def attention(name):
        for part in ("q", "k", "v", "out"):
            linear(f"{name}.{part}_proj", WIDTH, WIDTH)
        for kind in ("weight", "bias") if old else ():
            parts = [found.pop(f"{name}.{part}_proj.{kind}") for part in "qkv"]
            found[f"{name}.in_proj_{kind}"] = torch.cat(parts)

    convolves = arch == "lightconv"
    for side in ("encoder", "decoder"):
        layer = f"{side}.layers.0"
        add(f"{side}.embed_tokens.weight", VOCABULARY, WIDTH)
        found[f"{side}.version"] = torch.tensor([2.0])
        found[f"{side}.embed_positions._float_tensor"] = torch.zeros(1)
        if convolves:
            linear(f"{layer}.linear1", WIDTH, WIDTH)
            linear(f"{layer}.linear2", WIDTH, WIDTH)
            add(f"{layer}.conv.weight_linear.weight", 2 * 3, WIDTH)
            if not old:
                found[f"{layer}.conv.conv_bias"] = torch.full((1, 1, WIDTH), torch.nan)
        else:
            attention(f"{layer}.self_attn")
        norms = ["conv_layer_norm" if convolves else "self_attn_layer_norm", "final_layer_norm"]
        if side == "decoder":
            attention(f"{layer}.encoder_attn")
            norms.insert(1, "encoder_attn_layer_norm")
        elif convolves:
            norms = ["layer_norm1", "layer_norm2"]
        for number, norm in enumerate(norms):
            numbered = old and (side == "encoder" or not convolves)
            linear(f"{layer}.layer_norms.{number}" if numbered else f"{layer}.{norm}", WIDTH)
        linear(f"{layer}.fc1", INNER, WIDTH)
        linear(f"{layer}.fc2", WIDTH, INNER)
    add("decoder.embed_out" if old else "decoder.output_projection.weight", VOCABULARY, WIDTH)
    return found


def checkpoint(model=None, task="translation", **changes):
    cfg = {"model": options(**changes), "task": {"_name": task}}
    return {"args": None, "cfg": cfg, "model": model or weights()}


@pytest.fixture
def imported(tmp_path):
    for lang in ("de", "en"):
        write_lines(tmp_path / f"dict.{lang}.txt", [f"{symbol} 0" for symbol in SYMBOLS])

    def run(state, *more, out="out", zipped=True):
        path = tmp_path / "checkpoint.pt"
        torch.save(state, path, _use_new_zipfile_serialization=zipped)
        arguments = map(str, (path, tmp_path, tmp_path / out, *more))
        done = CliRunner().invoke(import_fairseq, [*arguments], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return TranslationFolder.open(tmp_path / out)

    return run


def assert_same(first, second):
    assert first.members[0].architecture == second.members[0].architecture
    torch.testing.assert_close(*(x.members[0].tensors() for x in (first, second)), rtol=0, atol=0)


@pytest.mark.parametrize("arch", ["transformer", "lightconv"])
def test_an_old_checkpoint_gives_the_same_model(imported, monkeypatch, arch):
    new = imported(checkpoint(weights(arch), arch=arch), out="new")
    meters = types.ModuleType("fairseq.meters")
    meters.AverageMeter = type("AverageMeter", (), {"__module__": meters.__name__})
    monkeypatch.setitem(sys.modules, "fairseq", types.ModuleType("fairseq"))
    monkeypatch.setitem(sys.modules, meters.__name__, meters)
    (meter := meters.AverageMeter()).sum = 1.5
    old = {"args": options(arch), "model": weights(arch, old=True), "extra_state": {"loss": meter}}
    assert_same(imported(old), new)
    with pytest.raises(UserError, match="save it again with a newer torch"):
        imported(old, out="unzipped", zipped=False)


def test_nested_configuration_and_numpy_scores(imported):
    model = {"_name": "transformer", "dropout": 0.1, "encoder": {}, "decoder": {}}
    for name, value in vars(options()).items():
        if name.startswith(("encoder_", "decoder_")):
            model[name[:7]][name[8:]] = value
    task = {"_name": "translation", "source_lang": "de", "target_lang": "en"}
    scores = torch.ones(2).numpy()
    state = {"cfg": {"model": model, "task": task}, "model": weights(), "best": [scores, scores[0]]}
    assert_same(imported(state), imported(checkpoint(), out="flat"))


def test_half_precision_becomes_full(imported):
    half = {name: x.half() for name, x in weights().items()}
    full = {name: x.float() for name, x in half.items()}
    assert_same(imported(checkpoint(half)), imported(checkpoint(full), out="full"))


def test_one_matrix_for_all_embeddings(imported):
    shared = weights()
    table = shared["encoder.embed_tokens.weight"]
    shared["decoder.embed_tokens.weight"] = shared["decoder.output_projection.weight"] = table
    (model,) = imported(checkpoint(shared, share_all_embeddings=True)).models()
    assert model.logits(torch.eye(WIDTH)).T.equal(table)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"arch": "transformer_lm"}, "--arch transformer_lm"),
        ({"task": "translation_multi_simple_epoch"}, "--task translation_multi"),
        ({"activation_fn": "gelu"}, "--activation-fn gelu"),
        ({"no_scale_embedding": True}, "--no-scale-embedding"),
        ({"encoder_learned_pos": True}, "--encoder-learned-pos"),
        ({"decoder_attention_heads": 4}, "--decoder-attention-heads 4"),
        ({"decoder_normalize_before": True}, "--decoder-normalize-before True"),
        ({"decoder_output_dim": 4}, "--decoder-output-dim 4"),
        ({"encoder_layers": None}, "--encoder-layers"),
        ({"encoder_layers": 2}, "lacks the weight encoder.layers.1"),
        ({"encoder_ffn_embed_dim": 4, "decoder_ffn_embed_dim": 4}, "shape of encoder.layers.0.fc1"),
        ({"share_decoder_input_output_embed": True}, "decoder.output_projection.weight"),
        ({"arch": "lightconv", "encoder_conv_type": "lightweight"}, "--encoder-conv-type light"),
        ({"arch": "lightconv", "weight_softmax": False}, "--weight-softmax False"),
        ({"arch": "lightconv", "decoder_kernel_size_list": [5]}, "--decoder-kernel-size-list"),
        ({"model": weights() | {"encoder.adapter.weight": torch.ones(1)}}, "encoder.adapter"),
        ({"model": {name: x / 0 for name, x in weights().items()}}, "not numbers"),
    ],
)
def test_what_we_lack_is_refused_by_name(imported, tmp_path, changes, named):
    with pytest.raises(UserError, match=named):
        imported(checkpoint(**changes))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("zipped", "message"), [(True, r"holds os\.makedirs"), (False, "1.5")])
def test_a_checkpoint_never_runs_code(imported, tmp_path, monkeypatch, zipped, message):
    class MakesFolder:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "ran"),)

    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # as fairseq's users have it
    with pytest.raises(UserError, match=message):
        imported(checkpoint() | {"extra_state": MakesFolder()}, zipped=zipped)
    assert not (tmp_path / "ran").exists()


def test_other_files_are_refused(imported, mtloom, tmp_path):
    with pytest.raises(UserError, match="not a fairseq checkpoint"):
        imported(weights())
    done = mtloom("import-fairseq", "dict.de.txt", ".", "out", cwd=tmp_path, check=False)
    assert done.returncode == 1 and "not a fairseq checkpoint" in done.stderr


def test_out_is_never_overwritten(imported, tmp_path):
    write_lines(tmp_path / "out/notes.txt", ["mine"])
    with pytest.raises(UserError, match="exists already"):
        imported(checkpoint())
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["notes.txt"]


def test_text_is_pretokenized_by_default(imported):
    folder = imported(checkpoint(max_source_positions=100))
    assert Codec.of(folder.source).encode(["low@@ er lower"]) == [[4, 5, 3]]
    assert Codec.of(folder.target).decode([4, 5, 6]) == "lower a_S"
    assert folder.max_length == 99


def test_units_and_codes(imported, tmp_path):
    write_lines(codes := tmp_path / "codes", ["#version: 0.2", "l o", "lo w", "e r</w>"])
    source = ["--source-unit", "bpe", "--source-codes", codes]
    folder = imported(checkpoint(), *source, "--target-unit", "char", "--target-lang", "zh")
    assert Codec.of(folder.source).encode(["lower"]) == [[4, 5]]
    assert (folder.target.lang, Codec.of(folder.target).decode([6])) == ("zh", "a")
    with pytest.raises(UserError, match="unit bpe"):
        imported(checkpoint(), "--target-codes", codes, out="other")


def test_the_pair_comes_from_file_names_or_options(imported, tmp_path):
    state = checkpoint(source_lang=None, target_lang=None)
    with pytest.raises(UserError, match="--source-lang"):
        imported(state)
    assert imported(state, "--source-lang", "de", "--target-lang", "en").source.lang == "de"
    (tmp_path / "train.en-de.de.idx").touch()
    assert imported(state, out="other").source.lang == "en"


def test_dictionaries(imported, tmp_path):
    write_lines(tmp_path / "dict.de.txt", ["a 9", "b 8", "\ufeffa 1", "b 1 #fairseq:overwrite"])
    assert Codec.of(imported(checkpoint()).source).encode(["a b"]) == [[4, 7]]
    for lines, message in ((["a 9"], "dict.de.txt gives 5 symbols"), (["a 9", "b"], "line 2")):
        write_lines(tmp_path / "dict.de.txt", lines)
        with pytest.raises(UserError, match=message):
            imported(checkpoint(), out="other")


def test_help_loads_no_torch():
    command = [sys.executable, "-X", "importtime", "-m", "mtloom", "import-fairseq", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--source-unit" in done.stdout and "torch" not in done.stderr
