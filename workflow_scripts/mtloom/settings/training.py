"""Settings of the training loop, and of the machine that runs it."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from mtloom.settings.base import Section

Share = Annotated[float, Field(ge=0, lt=1)]
Precision = Literal["auto", "fp32", "bf16", "fp16"]


class Schedule(Section):
    """One stage of training, with Adam."""

    updates: NonNegativeInt
    """The most updates to make."""
    epochs: PositiveFloat | None = None
    """The most passes over the data; null for no limit."""
    learning_rate: PositiveFloat
    """The peak rate."""
    warmup: NonNegativeInt = 0
    """Updates over which the rate rises to its peak."""
    decay: Literal["inverse_sqrt", "linear", "constant"] = "constant"
    """How the rate falls after that; `linear` reaches zero at the last update."""
    accumulate: PositiveInt = 1
    """Batches in one update, on all GPUs together."""
    weight_decay: NonNegativeFloat = 0
    """Decoupled weight decay."""
    clip_norm: NonNegativeFloat = 1
    """The largest gradient norm; 0 for no limit."""
    validate_every: PositiveInt | None = None
    """Updates between validations; null for once an epoch."""
    patience: PositiveInt | None = None
    """Stop after this many validations without a better one; null never stops early."""


class Compute(Section):
    """These change no result, so changing them redoes nothing."""

    gpus: NonNegativeInt | None = None
    """GPUs for one training job. Null is 1 on a cluster or a machine that has one, else 0."""
    jobs_per_gpu: PositiveInt = 1
    """Jobs that may share a GPU of a workstation. Raise it for small models."""
    device: Literal["auto", "cpu"] = "auto"
    """`cpu` computes on the CPU even in jobs that were given GPUs, to try out a cluster."""
    threads: PositiveInt | None = None
    """Threads for one heavy job. Null is all cores on a CPU, and 4 beside a GPU."""
    shards: PositiveInt = 1
    """Jobs into which each model's share of a large text is split for decoding."""
    graphs: bool = True
    """Replay training steps as CUDA graphs."""
    compile_from: PositiveInt = 20_000
    """Compile the layers of a GPU training run that may take at least this many batches."""
    save_minutes: NonNegativeFloat = 10
    """Minutes between saves of a training run, which is the most that a crash can lose."""
    tensorboard: bool = False
    """Write [training curves](reruns.md#training-curves) to `logs/tensorboard/`."""
