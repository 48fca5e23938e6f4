"""Forced decoding: how likely a model or an ensemble finds translations that it is given."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from mtloom.nmt.guide import Guide
from mtloom.nmt.limits import MAX_POSITIONS
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.pairs import with_eos
from mtloom.nmt.search import mean_log_probabilities
from mtloom.text.vocabulary import EOS, PAD
from mtloom.training.batches import Ragged, token_batches
from mtloom.training.device import Device
from mtloom.training.gpu_memory import in_fitting_parts


def log_probabilities(
    models: Sequence[TranslationModel],
    sources: Ragged,
    targets: Ragged,
    device: Device,
    guide_for: Callable[[Ragged], Guide | None] = lambda _: None,
) -> np.ndarray:
    """Of each target with its EOS. Minus infinity for a pair that is too long for any model."""

    def score(batch: np.ndarray) -> np.ndarray:
        sides = (side.take(batch) for side in (sources, targets))
        source, target = (torch.from_numpy(with_eos(x, x.lengths.max() + 1)) for x in sides)
        pair, guide = (x.to(device.place) for x in (source, target)), guide_for(sources.take(batch))
        return _of_batch(models, guide, *pair).cpu().numpy()

    sizes = np.maximum(sources.lengths, targets.lengths) + 1
    order = np.argsort(-sizes, kind="stable")
    order = order[sizes[order] <= MAX_POSITIONS]
    batches = token_batches(order, sizes[order], 16_000 if device.is_gpu else 1500)
    found = np.full(len(sizes), -math.inf)
    for batch, scores in in_fitting_parts(score, batches, "Scoring one pair"):
        found[batch] = scores
    return found


@torch.inference_mode()
def _of_batch(
    models: Sequence[TranslationModel], guide: Guide | None, source: Tensor, target: Tensor
) -> Tensor:
    previous = torch.nn.functional.pad(target[:, :-1], (1, 0), value=EOS)
    choices = mean_log_probabilities([model(source, previous) for model in models])  # [B, T, V]
    if guide:
        steps = zip(choices.split(1, 1), previous.split(1, 1), strict=True)
        choices = torch.cat([guide.step(x, last, torch.zeros_like(last)) for x, last in steps], 1)
    return choices.gather(2, target[..., None])[..., 0].where(target != PAD, 0).sum(1)
