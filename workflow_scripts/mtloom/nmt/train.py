"""Training a translation model, afresh or from a parent."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mtloom.files import write_json
from mtloom.job import Job
from mtloom.nmt.corpora import training_corpora
from mtloom.nmt.loss import batch_loss
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.pairs import Pairs
from mtloom.nmt.translation_folder import Member, TranslationFolder
from mtloom.nmt.validation import MEASURE, DevSet
from mtloom.nmt.warm_start import inherited_weights
from mtloom.settings.nmt import Architecture, NmtTraining
from mtloom.settings.training import Precision
from mtloom.text.piece_table import PieceTable
from mtloom.training.device import job_device
from mtloom.training.gradients import Batch
from mtloom.training.loop import Trainer, learning_curve


@dataclass
class Translating:
    """The task of predicting each target piece from the source and the pieces before it."""

    model: TranslationModel
    pairs: Pairs
    dev: DevSet
    settings: NmtTraining
    measure = MEASURE

    def epoch(self, random: np.random.Generator) -> list[np.ndarray]:
        return self.pairs.batches(self.settings.batch_tokens, random)

    def size(self, examples: np.ndarray) -> int:
        return int(self.pairs.target_lengths[examples].sum())

    def collate(self, examples: np.ndarray, fixed_shapes: bool) -> Batch:
        return self.pairs.collate(examples, self.settings.batch_tokens if fixed_shapes else None)

    def loss(self, *batch: Tensor) -> Tensor:
        source, target = batch
        return batch_loss(self.model, source, target, self.settings.label_smoothing)

    def validate(self) -> float:
        return self.dev.bleu(self.model)


def train(
    *,
    source_codec: Path,
    target_codec: Path,
    sources: dict[str, Path],
    targets: dict[str, Path],
    dev_source: Path,
    dev_target: Path,
    parent: Path | None = None,
    parent_member: int = 0,
    architecture: Architecture,
    training: NmtTraining,
    upsample: int | None = None,
    keep_last: int = 0,
    seed: int,
    precision: Precision,
    model: Path,
    checkpoints: Path,
    curve: Path,
    job: Job,
) -> None:
    """`model` is the best checkpoint, and `checkpoints` a model folder of the `keep_last` last."""
    device = job_device(job, precision)
    source, target = PieceTable.load(source_codec), PieceTable.load(target_codec)
    torch.manual_seed(seed)
    network = TranslationModel(architecture, len(source), len(target))
    if parent:
        network.take_weights(inherited_weights(parent, parent_member, source, target))
    task = Translating(
        network,
        Pairs(
            "training", training_corpora(sources, targets, source, upsample), training.max_length
        ),
        DevSet(dev_source, dev_target),
        training,
    )
    run = Trainer(job, device, seed).train("translation", task, training, keep_last=keep_last)
    for folder, paths in ((model, run.best()), (checkpoints, run.last())):
        members = [Member(network.sizes, path) for path in paths]
        TranslationFolder(source, target, members, training.max_length).save(folder)
    write_json(curve, {"translation": learning_curve(task.measure, run)})
