"""Tiny translation models, and a task that they can learn: reversing a row of numbers."""

import numpy as np
import torch

from mtloom.job import Job
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.train import train
from mtloom.nmt.translation_folder import Member, TranslationFolder
from mtloom.settings.nmt import Architecture, NmtTraining
from mtloom.settings.training import Compute
from mtloom.text.codec import Codec
from mtloom.text.encoded import write_sentences

SYMBOLS = [f"w{number}" for number in range(12)]
CODEC = Codec.from_symbols("en", SYMBOLS)
KINDS = {"transformer": {}, "dynconv": {"kernels": (3, 4)}}


def sizes(kind="transformer", **changes):
    shape = {"encoder_layers": 2, "decoder_layers": 2, "width": 32, "feed_forward": 64, "heads": 4}
    return Architecture(**shape | {"pre_norm": True, "dropout": 0} | KINDS[kind] | changes)


def random_model(kind="transformer", seed=0, vocabulary=None, **changes):
    torch.manual_seed(seed)
    size = vocabulary or len(CODEC)
    return TranslationModel(sizes(kind, tied_output=False, **changes), size, size).eval()


def save_model(folder, model, codec=CODEC, max_length=64):
    members = [Member(model.sizes, model.state_dict())]
    TranslationFolder(codec, codec, members, max_length).save(folder)
    return folder


def sentences(count, seed, longest=8):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, longest + 1, count)
    return [random.integers(4, len(CODEC), length).tolist() for length in lengths]


def training_call(folder, architecture=None, **changes):
    """The arguments of the training step, but for its outputs and job."""
    CODEC.save(folder / "codec")
    for name, rows in (("real", sentences(600, 1)), ("dev", sentences(30, 2))):
        write_sentences(folder / f"{name}.source", rows, len(CODEC))
        write_sentences(folder / f"{name}.target", [row[::-1] for row in rows], len(CODEC))
    schedule = {"updates": 20, "learning_rate": 0.01, "warmup": 4, "validate_every": 5}
    schedule |= {"batch_tokens": 256, "label_smoothing": 0.1, "max_length": 64}
    return {
        "source_codec": folder / "codec",
        "target_codec": folder / "codec",
        "sources": {"real": folder / "real.source"},
        "targets": {"real": folder / "real.target"},
        "dev_source": folder / "dev.source",
        "dev_target": folder / "dev.target",
        "architecture": architecture or sizes(),
        "training": NmtTraining(**schedule | changes),
        "seed": 1,
        "precision": "fp32",
    }


def places(folder, gpus=0, **compute):
    """The outputs and the job of a training step."""
    (folder / "scratch").mkdir(parents=True, exist_ok=True)
    outputs = {name: folder / name for name in ("model", "checkpoints", "curve")}
    return outputs, Job(folder / "scratch", Compute(**compute), gpus)


def run_training(folder, call, **machine):
    """Train, and give the best weights."""
    outputs, job = places(folder, **machine)
    train(**call, **outputs, job=job)
    return weights_of(outputs["model"])


def weights_of(folder, member=0):
    return TranslationFolder.open(folder).members[member].tensors()
