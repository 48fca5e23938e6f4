"""Training the two translation architectures, against fairseq."""

from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.inputs import read_pairs, real_pairs
from benchmarks.processes import Timing
from benchmarks.table import Contest, Peer
from mtloom.nmt.fairseq import flags
from mtloom.nmt.fairseq.data_bin import SIDES
from mtloom.text.piece_table import PieceTable

NAMES = {"transformer": "Transformer", "dynconv": "DynamicConv"}
# By preset and tokens a batch: how often the corpus is repeated, and the updates in a timed part
# of ours and of fairseq's. fairseq's parts fit in one epoch, so it never restarts its loader.
SIZES = {
    ("small", 4096): (1, 7, 7),
    ("paper", 2048): (1, 2, 2),
    ("paper", 4096): (2, 100, 35),
    ("paper", 32_768): (8, 30, 16),
}
SMOKE = (1, 2, 1)
COMPILING_UPDATES = 24


def training(bench: Bench, kind: str, preset: str, tokens: int) -> Contest:
    repeats, our_stretch, their_stretch = bench.size(SIZES[preset, tokens], SMOKE)
    data, nmt = real_pairs(bench, preset, repeats), bench.preset(preset).nmt
    architecture, pairs = getattr(nmt, kind), read_pairs(data)
    changes = {"batch_tokens": bench.size(tokens, 256), "validate_every": flags.NEVER}
    schedule = nmt.training.model_copy(update=changes)
    epoch = len(pairs.batches(schedule.batch_tokens, np.random.default_rng(0)))

    inputs: dict[str, Path] = {}
    for side in SIDES:
        inputs[f"{side}_codec"] = data / f"{side}.codec"
        inputs[f"{side}s/real"] = inputs[f"dev_{side}"] = data / side
    outputs = {name: name for name in ("model", "checkpoints", "curve")}
    settings = {"architecture": architecture, "training": schedule, "seed": 1}
    step = bench.step("nmt.train:train", inputs, outputs, precision=bench.precision, **settings)
    # A shape is captured the second time that it comes, so two epochs leave none to capture.
    starting, warm_up = (0, 1) if bench.cpu_time else (min(COMPILING_UPDATES, epoch), 2 * epoch)
    plan = {"starting": starting, "warm_up": warm_up, "stretch": our_stretch, "stretches": 3}
    ours = bench.start(f"mtloom-{kind}", [*bench.probe("mtloom"), "pairs", *step], **plan)

    pace = flags.Pace(schedule.batch_tokens, 1, schedule.updates, flags.NEVER)
    options = flags.model_options(architecture) | flags.device_options(int(bench.gpu), "auto")
    options |= flags.training_options(
        schedule, pace, len(PieceTable.load(inputs["target_codec"])), seed=1
    )
    options |= {"required_batch_size_multiple": 8, "disable_validation": True, "no_save": True}
    options |= {"num_workers": 0 if bench.cpu_time else bench.size(4, 1), "fp16_init_scale": 8}
    arguments = ["train", data / "bin", "--valid-subset=train", *flags.arguments(options)]
    plan = {
        "warm_up": 1 if bench.cpu_time else their_stretch,
        "stretch": their_stretch,
        "stretches": 3,
    }
    fairseq = Peer.started(
        "fairseq --fp16" if bench.gpu else "fairseq",
        lambda: bench.start(f"fairseq-{kind}", bench.probe("fairseq") + arguments, **plan).measure,
    )
    # The shortest run that compiles.
    batches = bench.settings.compute.compile_from
    pieces = int((pairs.source_lengths + pairs.target_lengths)[pairs.examples].sum())
    long_run = None if bench.cpu_time else batches * pieces / epoch
    title = f"Train `{preset}`'s {NAMES[kind]}, {tokens:,} tokens a batch: tokens/s of both sides"
    return Contest(title, ours.measure, [fairseq], start_up, long_run)


def start_up(timing: Timing) -> str:
    """The time beyond what the same work takes once warm: imports, compiling and capture."""
    short = "emory is short" in (timing.folder / "log").read_text()
    return f"start-up {timing.seconds_for(0):.0f} s" + (", short of memory" if short else "")
