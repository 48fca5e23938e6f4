import pytest
import torch
import torch.nn.functional as F

from mtloom.layers.blocks import Dropout, DynamicConvolution
from mtloom.nmt.decoding import Decoding
from mtloom.nmt.loss import batch_loss, smoothed_loss
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.packing import can_pack
from mtloom.nmt.padding import tight_parts
from mtloom.nmt.pairs import with_eos
from mtloom.text.vocabulary import EOS, PAD
from mtloom.training.batches import Ragged
from toy import KINDS, random_model, sentences, sizes

MODELS = pytest.mark.parametrize(
    ("kind", "pre_norm"), [(k, n) for k in KINDS for n in (True, False)]
)


def padded(rows):
    return torch.from_numpy(with_eos(Ragged.of(rows), max(map(len, rows)) + 1))


@MODELS
def test_a_sentence_alone_equals_itself_in_a_batch(kind, pre_norm):
    model = random_model(kind, pre_norm=pre_norm)
    sources, targets = sentences(6, 1), sentences(6, 2)
    together = model(padded(sources), padded(targets))
    for row, (source, target) in enumerate(zip(sources, targets, strict=True)):
        alone = model(padded([source]), padded([target]))[0]
        torch.testing.assert_close(together[row, : len(alone)], alone, atol=1e-5, rtol=0)


@MODELS
@pytest.mark.parametrize("k", [1, 5])
def test_cached_steps_equal_a_full_pass_however_hypotheses_branch(kind, pre_norm, k):
    model = random_model(kind, pre_norm=pre_norm)
    source = padded(sentences(3, 1))
    paths = torch.full((3, k, 1), EOS)
    with torch.no_grad():
        decoding = Decoding(model, source, k)
        decoding.step(paths[:, :1, 0], torch.zeros(3, 1, dtype=torch.long))
        for _ in range(40):  # the cache fills several times
            parents, tokens = torch.randint(k, (3, k)), torch.randint(4, 16, (3, k))
            paths = torch.cat([paths.take_along_dim(parents[..., None], 1), tokens[..., None]], 2)
            expected = model(source.repeat_interleave(k, 0), paths.flatten(0, 1))[:, -1]
            logits = decoding.step(tokens, parents).flatten(0, 1)
            torch.testing.assert_close(logits, expected, atol=1e-5, rtol=0)
    assert decoding.room <= 96  # not 41 entries for each hypothesis


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.2)])
def test_packed_weights_give_the_same_logits(kind, tied, dtype, error):
    torch.manual_seed(0)
    model = TranslationModel(sizes(kind, tied_output=tied), 16, 16).to(dtype).eval()
    if not can_pack(model.decoder.embedding.weight):
        pytest.skip("this CPU runs the plain layers")
    batch = padded(sentences(4, 1)), padded(sentences(4, 2))
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("bias"):
                parameter.normal_()
        plain = model(*batch)
        model.pack_for_search()
        assert not any(isinstance(module, torch.nn.Linear) for module in model.modules())
        torch.testing.assert_close(model(*batch), plain, atol=error, rtol=0)


@pytest.mark.parametrize("kind", KINDS)
def test_training_computes_what_evaluation_does_without_dropout(kind):
    model, batch = random_model(kind), (padded(sentences(4, 1)), padded(sentences(4, 2)))
    torch.testing.assert_close(model.train()(*batch), model.eval()(*batch), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("size", "causal", "length"), [(3, True, 6), (7, False, 9), (7, False, 2), (7, True, 1)]
)
def test_the_band_is_a_convolution_with_each_positions_kernel(size, causal, length):
    convolution = DynamicConvolution(sizes("dynconv"), size, causal)
    kernels, values = torch.rand(2, 4, length, size), torch.rand(2, 4, length, 8)
    behind = size - 1 if causal else size // 2
    windows = F.pad(values, (0, 0, behind, size - 1 - behind)).unfold(2, size, 1)
    expected = (windows * kernels[..., None, :]).sum(-1)
    torch.testing.assert_close(convolution._band(kernels) @ values, expected)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_loss_and_its_gradient_are_torchs(smoothing):
    logits, targets = (torch.randn(3, 5, 16) * 3).requires_grad_(), torch.randint(4, 16, (3, 5))
    targets[0, 2:] = PAD
    ours = smoothed_loss(logits, targets, smoothing)
    theirs = F.cross_entropy(
        logits.mT, targets, ignore_index=PAD, reduction="sum", label_smoothing=smoothing
    )
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(3 * loss, logits) for loss in (ours, theirs)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["in parts", "whole"])
def test_a_batchs_loss_and_gradient_do_not_depend_on_its_padding(kind, dtype):
    model = random_model(kind).to(dtype)
    source, target = (padded(sentences(60, seed, longest=20)) for seed in (1, 2))
    target[-1] = PAD  # a spare row of a fixed shape
    parts = list(tight_parts(source, target))
    assert len(parts) > 2 and sum(x.numel() for _, x in parts) < 0.9 * target.numel()
    ours = batch_loss(model, source, target, 0.1)
    logits = model(source, F.pad(target[:, :-1], (1, 0), value=EOS))
    theirs = F.cross_entropy(
        logits.mT, target, ignore_index=PAD, reduction="sum", label_smoothing=0.1
    )
    torch.testing.assert_close(ours, theirs.float(), check_dtype=False, rtol=1e-5, atol=0)
    gradients = (torch.autograd.grad(loss, list(model.parameters())) for loss in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(301, 333))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
