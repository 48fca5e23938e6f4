import math

import pytest
import torch

from mtloom import Search, Translator, UserError
from mtloom.engines.ours import translate_text
from mtloom.engines.shards import merge_shards, select_shard
from mtloom.files import read_json, read_lines, write_json, write_lines
from mtloom.job import Job
from mtloom.memories import Memories
from mtloom.nmt import torch_runner
from mtloom.nmt.combine import average, ensemble
from mtloom.text.codec import Codec
from toy import CODEC, SYMBOLS, random_model, save_model, weights_of

LINES = [f"w{n % 12} w{n % 5}" for n in range(11)] + ["", " ".join(SYMBOLS * 3)]


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model", random_model(), max_length=12)


def test_an_empty_line_stays_empty_and_a_long_one_is_translated_in_parts(model):
    translate = Translator(model, precision="fp32").translate
    *_, empty, long = translate(LINES)
    assert (empty, long) == ("", " ".join(translate([" ".join(SYMBOLS)]) * 3))


@pytest.mark.parametrize("shards", [1, 3, 16])
@pytest.mark.parametrize(
    "search", [Search(beam=2), Search(sample_from=4)], ids=["beam", "sampling"]
)
def test_any_number_of_shards_gives_the_lines_in_order(model, tmp_path, shards, search):
    write_lines(text := tmp_path / "text", LINES)
    parts = [tmp_path / f"part{shard}" for shard in range(shards)]
    common = {"model": model, "search": search, "seed": 1, "precision": "fp32"}
    for shard, part in enumerate(parts):
        job = Job(tmp_path, memories=Memories(tmp_path / "memories"))
        select_shard(text, (0, 1), (shard, shards), seed=1, lines=tmp_path / "lines")
        translate_text(**common, text=tmp_path / "lines", translation=part, job=job)
    merge_shards(text, parts, models=1, seed=1, translation=tmp_path / "whole")
    translate = Translator(model, search=search, precision="fp32").translate
    assert list(read_lines(tmp_path / "whole")) == [translate([line])[0] for line in LINES]


def test_workers_and_small_chunks_change_no_translation(model):
    translating = Translator(model, search=Search(sample_from=4), precision="fp32")
    sentences = [line for line in LINES if line]
    expected = dict(zip(sentences, translating.translate(sentences), strict=True))
    translating.model.runner.chunk_size = 2
    ready = list(translating(sentences, workers=2))
    assert len(ready) == 6
    assert {line: text for chunk in ready for line, text in chunk.items()} == expected


def test_a_long_sentence_does_not_pad_a_batch_of_short_ones(model, monkeypatch):
    translating, search, shapes = Translator(model, precision="fp32"), torch_runner.search, []

    def watched(models, source, *more):
        shapes.append(tuple(source.shape))
        return search(models, source, *more)

    monkeypatch.setattr(torch_runner, "search", watched)
    translating.model.runner.batch_padding = 25
    translating.translate([" ".join(SYMBOLS), *LINES[:11]])
    assert shapes == [(3, 13), (9, 3)]


def test_running_out_of_memory_halves_the_batch_and_changes_nothing(model, monkeypatch):
    translate = Translator(model, precision="fp32").translate
    expected, search = translate(LINES), torch_runner.search

    def cramped(models, source, *more):
        if len(source) > 3:
            raise torch.OutOfMemoryError
        return search(models, source, *more)

    monkeypatch.setattr(torch_runner, "search", cramped)
    assert translate(LINES) == expected


def test_weights_that_are_not_numbers_fail_by_name_with_no_output(tmp_path, mtloom):
    broken = random_model()
    broken.decoder.layers[1].expand.weight.data[0, 0] = math.nan
    done = mtloom("translate", save_model(tmp_path / "spoilt", broken), stdin="w1\n", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "spoilt has weights that are not numbers" in done.stderr


@pytest.mark.parametrize("combine", [average, ensemble])
def test_vocabularies_with_two_entries_swapped_are_refused(model, tmp_path, combine):
    swapped = Codec.from_symbols("en", [SYMBOLS[1], SYMBOLS[0], *SYMBOLS[2:]])
    assert len(swapped) == len(CODEC)
    other = save_model(tmp_path / "other", random_model(), swapped)
    with pytest.raises(UserError, match=r"other and .*model have different source vocabularies"):
        combine([model, other], tmp_path / "both")


def test_the_average_is_the_mean_of_the_weights(tmp_path):
    models = [random_model(seed=seed) for seed in range(3)]
    average([save_model(tmp_path / str(n), m) for n, m in enumerate(models)], tmp_path / "mean")
    for name, tensor in weights_of(tmp_path / "mean").items():
        torch.testing.assert_close(
            tensor, torch.stack([m.state_dict()[name] for m in models]).mean(0)
        )


def test_two_architectures_have_no_average(model, tmp_path):
    other = save_model(tmp_path / "other", random_model("dynconv"))
    with pytest.raises(UserError, match="differ in architecture"):
        average([model, other], tmp_path / "mean")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 3}, "newer mtloom"), ({"kind": "estimation"}, "needs one for translation")],
)
def test_a_folder_of_another_format_or_kind_is_refused(model, change, message):
    write_json(model / "model.json", read_json(model / "model.json") | change)
    with pytest.raises(UserError, match=message):
        Translator(model)


def test_a_half_copied_folder_is_named(model):
    weights = model / "member-1.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(UserError, match=r"member-1\.safetensors is missing or damaged"):
        Translator(model)
