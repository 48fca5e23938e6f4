"""Forced decoding: how likely a model or an ensemble finds translations that it is given."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from mtloom.nmt.limits import MAX_POSITIONS
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.pairs import with_eos
from mtloom.text.vocabulary import EOS, PAD
from mtloom.training.batches import Ragged, token_batches
from mtloom.training.device import Device
from mtloom.training.gpu_memory import in_fitting_parts


def log_probabilities(
    models: Sequence[TranslationModel], sources: Ragged, targets: Ragged, device: Device
) -> np.ndarray:
    """Of each target with its EOS. Minus infinity for a pair that is too long for any model."""

    def score(batch: np.ndarray) -> np.ndarray:
        sides = (side.take(batch) for side in (sources, targets))
        source, target = (torch.from_numpy(with_eos(x, x.lengths.max() + 1)) for x in sides)
        return _of_batch(models, source.to(device.place), target.to(device.place)).cpu().numpy()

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
    models: Sequence[TranslationModel], source: torch.Tensor, target: torch.Tensor
) -> torch.Tensor:
    previous = torch.nn.functional.pad(target[:, :-1], (1, 0), value=EOS)
    real = target != PAD
    members = []  # each [pieces of the batch]
    for model in models:
        logits = model.logits(model.decode(previous, *model.encode(source))[real])
        choices = logits.log_softmax(-1, dtype=torch.float32)
        members.append(choices.gather(1, target[real][:, None])[:, 0])
    mean = torch.stack(members).logsumexp(0) - math.log(len(models))
    return mean.new_zeros(target.shape).masked_scatter_(real, mean).sum(1)
