"""Label-smoothed cross-entropy, in few passes over the logits."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mtloom.nmt.model import TranslationModel
from mtloom.nmt.padding import tight_parts
from mtloom.text.vocabulary import EOS, PAD

# The logits of this many positions stay in a CPU's cache.
POSITIONS_AT_ONCE = 384


def batch_loss(model: TranslationModel, source: Tensor, target: Tensor, smoothing: float) -> Tensor:
    """In fp32 a CPU pays for each position, so it skips padding."""
    # A GPU's graphs need fixed shapes, and in half precision oneDNN makes code for each new one.
    if not source.is_cpu or model.decoder.embedding.weight.dtype != torch.float32:
        return smoothed_loss(model(source, _previous(target)), target, smoothing)
    states, pieces = [], []
    for sources, targets in tight_parts(source, target):
        decoded = model.decode(_previous(targets), *model.encode(sources))
        (real,) = (targets.flatten() != PAD).nonzero(as_tuple=True)
        states.append(decoded.flatten(0, 1).index_select(0, real))
        pieces.append(targets.flatten()[real])
    blocks = zip(*(torch.cat(x).split(POSITIONS_AT_ONCE) for x in (states, pieces)), strict=True)
    return torch.stack([smoothed_loss(model.logits(x), y, smoothing) for x, y in blocks]).sum()


def _previous(target: Tensor) -> Tensor:
    return F.pad(target[:, :-1], (1, 0), value=EOS)


def smoothed_loss(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """The sum over `targets` [...] that are not padding, for `logits` [..., vocabulary]."""
    return _SmoothedLoss.apply(logits.flatten(0, -2), targets.flatten(), smoothing)


class _SmoothedLoss(torch.autograd.Function):
    """The gradient is the probabilities less the smoothed target, so it can reuse their memory."""

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        probabilities = logits.softmax(-1)  # [tokens, vocabulary]
        right = targets[:, None]
        surprise = -probabilities.gather(1, right).float().clamp(min=1e-30).log()
        # The mean surprise over the vocabulary differs from the right piece's as the logits do.
        margin = logits.gather(1, right).float() - logits.mean(-1, keepdim=True)
        context.save_for_backward(probabilities, right)
        context.smoothing = smoothing
        return ((surprise + smoothing * margin) * (right != PAD)).sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, None, None]:
        gradient, right = context.saved_tensors
        smoothing = context.smoothing
        rows = torch.arange(len(right), device=right.device)[:, None]
        gradient[rows, right] = (gradient[rows, right].float() - 1 + smoothing).to(gradient)
        gradient.sub_(smoothing / gradient.size(1))
        return gradient.mul_((outer[0] * (right != PAD)).to(gradient)), None, None
