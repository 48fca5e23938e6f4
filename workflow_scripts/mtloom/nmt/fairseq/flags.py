"""Our settings as the options of fairseq-train."""

import math
from dataclasses import dataclass
from typing import Any

from mtloom.errors import UserError
from mtloom.nmt.fairseq.convert import SAME_NAME, SHARED, flag
from mtloom.nmt.fairseq.data_bin import SIDES, count_batches
from mtloom.nmt.limits import MAX_POSITIONS
from mtloom.nmt.pairs import Pairs
from mtloom.settings.base import Section
from mtloom.settings.nmt import Architecture, NmtTraining
from mtloom.settings.training import Precision

Options = dict[str, Any]
NEVER = 10**9
_HONOURED = {
    *(*SAME_NAME, *SHARED, "kernels", "tied_output", "shared_embeddings"),
    *("updates", "epochs", "learning_rate", "warmup", "decay", "weight_decay", "clip_norm"),
    *("batch_tokens", "accumulate", "label_smoothing", "max_length", "validate_every", "patience"),
}


def require_honoured(*sections: Section) -> None:
    """A setting without a counterpart in fairseq must be at its default, which is off."""
    for section in sections:
        for name, value in section.model_dump(exclude=_HONOURED, exclude_defaults=True).items():
            raise UserError(
                f"fairseq cannot train with `{name}: {value}`. "
                "Leave that setting out, or use `nmt.engine: mtloom`."
            )


@dataclass(frozen=True)
class Pace:
    """How training falls into batches and updates."""

    tokens: int
    """In a batch of one GPU."""
    batches: int
    """That one GPU adds up for an update."""
    updates: int
    validate_every: int

    @classmethod
    def of(cls, training: NmtTraining, pairs: Pairs, gpus: int) -> Pace:
        processes = max(gpus, 1)
        # Where the GPUs cannot share an update's batches evenly, they share smaller ones.
        parts = processes // math.gcd(processes, training.accumulate)
        tokens, batches = training.batch_tokens // parts, training.accumulate * parts
        epoch = math.ceil(count_batches(pairs, tokens) / batches)
        updates = min(training.updates, math.ceil((training.epochs or NEVER) * epoch))
        return cls(tokens, batches // processes, updates, training.validate_every or epoch)


def model_options(architecture: Architecture) -> Options:
    sizes = architecture.model_dump()
    options = {name: sizes[name] for name in SAME_NAME}
    options |= {name: sizes[ours] for ours, names in SHARED.items() for name in names}
    options["share_decoder_input_output_embed"] = architecture.tied_output
    options["share_all_embeddings"] = architecture.shared_embeddings
    glu = {name: int(options.pop(name)) for name in SHARED["glu"]}  # a value, not a switch
    if not (kernels := architecture.kernels):
        return options | {"arch": "transformer", "input_dropout": None}
    if any(size % 2 == 0 for size in kernels[: architecture.encoder_layers]):
        raise UserError("fairseq's encoder cannot convolve with even `kernels`. Choose odd ones.")
    for side in ("encoder", "decoder"):
        depths = range(sizes[f"{side}_layers"])
        options[f"{side}_kernel_size_list"] = [kernels[min(n, len(kernels) - 1)] for n in depths]
    return options | glu | {"arch": "lightconv", "weight_dropout": architecture.attention_dropout}


def training_options(training: NmtTraining, pace: Pace, vocabulary: int, seed: int) -> Options:
    """`patience` is not here: fairseq forgets its count on resuming, so the step keeps it."""
    warmup, rate = training.warmup, training.learning_rate
    decays: dict[str, Options] = {
        "constant": {"lr_scheduler": "fixed"},
        "linear": {"lr_scheduler": "polynomial_decay", "total_num_update": pace.updates},
        "inverse_sqrt": {
            "lr_scheduler": "inverse_sqrt",
            "warmup_updates": max(warmup, 1),
            "warmup_init_lr": rate / max(warmup, 1),
        },
    }
    return {
        "source_lang": SIDES[0],
        "target_lang": SIDES[1],
        "seed": seed % 2**31,  # fairseq adds the epoch to it, and numpy takes 32 bits
        "optimizer": "adam",
        "adam_betas": "(0.9, 0.98)",
        "weight_decay": training.weight_decay,
        "clip_norm": training.clip_norm,
        "lr": rate,
        "warmup_updates": warmup,
        **decays[training.decay],
        "criterion": "label_smoothed_cross_entropy",
        # fairseq spreads this over the wrong pieces alone, and we spread ours over all.
        "label_smoothing": training.label_smoothing * (vocabulary - 1) / vocabulary,
        "max_update": pace.updates,
        "update_freq": pace.batches,
        "max_tokens": pace.tokens,
        "required_batch_size_multiple": 1,
        # Pairs past `max_length` are not in the data, and dev pairs may be longer.
        "max_source_positions": MAX_POSITIONS,
        "max_target_positions": MAX_POSITIONS,
        "max_tokens_valid": max(pace.tokens, MAX_POSITIONS),
        # Saves at an epoch's end stay on, since a validation that falls there has no other file.
        "save_interval_updates": pace.validate_every,
        "validate_interval_updates": pace.validate_every,
        "validate_interval": NEVER,
    }


def device_options(gpus: int, precision: Precision) -> Options:
    if precision == "bf16" or (precision == "fp16" and not gpus):
        raise UserError(
            f"fairseq cannot train here with `precision: {precision}`: it has bf16 only for TPUs "
            "and fp16 only for GPUs. Choose auto or fp32."
        )
    if not gpus:
        return {"cpu": True, "distributed_world_size": 1, "num_workers": 0}
    # torch's own DDP fails on DynamicConv's unused bias.
    return {"fp16": precision != "fp32", "distributed_world_size": gpus, "ddp_backend": "no_c10d"}


def arguments(options: Options) -> list[str]:
    return [
        flag(name) if value is True else f"{flag(name)}={value}"
        for name, value in options.items()
        if value is not None and value is not False
    ]
