import math
import sys

import pytest
import torch

from mtloom import Search, Translator, UserError
from mtloom.nmt.combine import assemble, ensemble
from mtloom.nmt.exported.export import export_model
from mtloom.nmt.model import TranslationModel
from mtloom.text.vocabulary import BOS, EOS, PAD, UNK
from toy import CODEC, random_model, save_model, sentences, sizes

pytest.importorskip("ctranslate2")

LINES = [CODEC.decode(ids) for ids in sentences(12, seed=1)]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("export"), random_model()
    model.decoder.norm.bias.data += 3 * model.output.weight.data[EOS]  # so that its sentences end
    # CTranslate2 shares out the probability of the pieces that no search may write.
    model.output.weight.data[[BOS, PAD, UNK]] = -9 * model.decoder.norm.bias.data
    model.decoder.norm.weight.data /= 2
    export_model(save_model(folder / "model", model), folder / "exported")
    return folder / "model", folder / "exported"


@pytest.mark.parametrize(
    "changes", [{"tied_output": False}, {"pre_norm": False}, {"decoder_layers": 1}], ids=str
)
def test_greedy_output_and_scores_are_ours(tmp_path, changes):
    torch.manual_seed(0)
    model = TranslationModel(sizes(**changes), len(CODEC), len(CODEC))
    for weight in model.parameters():  # Biases and norms start alike, and could be mixed up.
        weight.data += 0.2 * torch.randn_like(weight)
    export_model(save_model(tmp_path / "model", model), tmp_path / "exported")
    ours, theirs = (
        Translator(tmp_path / name, search=Search(beam=1), precision="fp32")
        for name in ("model", "exported")
    )
    assert theirs.translate(LINES) == ours.translate(LINES)
    pairs = [*LINES, "", "w1"], [*LINES[::-1], "w1", ""]
    assert theirs.score(*pairs) == [pytest.approx(x, abs=1e-3) for x in ours.score(*pairs)]


@pytest.mark.parametrize("beam", [1, 3])
def test_a_hypothesis_has_the_score_that_we_give_it(folders, beam):
    search = Search(beam=beam, length_penalty=0.7)
    ours, theirs = (Translator(folder, search=search, precision="fp32") for folder in folders)
    for line, found in zip(LINES, theirs.nbest(LINES, beam), strict=True):
        empty, *scored = ours.score([line] * (1 + beam), ["", *(x.text for x in found)])
        not_empty = math.log1p(-math.exp(empty.log_probability))  # It shares this out too.
        expected = [(x.log_probability - not_empty) / x.length**0.7 for x in scored]
        assert [x.score for x in found] == pytest.approx(expected, abs=1e-3)


def test_int8_is_smaller_and_near_and_runs_without_torch(folders, tmp_path, mtloom):
    export_model(folders[0], small := tmp_path / "small", "int8")
    assert (small / "model.bin").stat().st_size < (folders[1] / "model.bin").stat().st_size
    exact, near = (Translator(folder).score(LINES, LINES) for folder in (folders[1], small))
    assert exact != near and near == [pytest.approx(x, rel=0.1) for x in exact]
    (tmp_path / "torch.py").write_text("raise RuntimeError")
    done = mtloom("translate", small, stdin="\n".join(LINES), cwd=tmp_path)
    assert done.stdout.splitlines() == Translator(folders[1], precision="int8").translate(LINES)


def test_what_cannot_run_is_refused_by_name(folders, tmp_path, monkeypatch):
    model, exported = folders
    ensemble([model, model], tmp_path / "two")
    dynconv = save_model(tmp_path / "dynconv", random_model("dynconv"))
    out, following = tmp_path / "out", Search(match_weight=1)
    assemble(members=[model], search=following, seed=1, model=tmp_path / "matching")
    export_model(tmp_path / "matching", tmp_path / "plain", matches=False)
    assert Translator(tmp_path / "plain").translate(LINES) == Translator(exported).translate(LINES)
    for call, message in [
        (lambda: export_model(dynconv, out), "dynconv is a DynamicConv"),
        (lambda: export_model(tmp_path / "two", out), "two is an ensemble of 2"),
        (lambda: export_model(tmp_path / "matching", out), "matching follows fuzzy matches"),
        (lambda: Translator(exported, search=following).translate(LINES), "match_weight"),
        (lambda: export_model(model, exported), "exported exists already"),
        (lambda: Translator(model, exported), "cannot be in an ensemble"),
        (lambda: Translator(model, precision="int8"), "Only an exported model"),
        (lambda: Translator(exported, device="cpu", precision="fp16"), "precision fp16"),
        (lambda: Translator(exported, search=Search(sample_from=2)).translate(LINES), "sample"),
    ]:
        with pytest.raises(UserError, match=message):
            call()
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(UserError, match="pip install ctranslate2"):
        export_model(model, out)
    assert not out.exists()
