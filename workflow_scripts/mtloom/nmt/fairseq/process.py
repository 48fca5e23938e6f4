"""fairseq-train as a child process, and what its log tells."""

import ctypes
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path

from mtloom.errors import UserError
from mtloom.training.loop import Interrupted

_UPDATED = re.compile(r"\| train_inner \| (\{.*\})")
_SAVED = re.compile(r"\| Saved checkpoint (\S+) \(epoch \d+ @ (\d+) updates, score (\S+)\)")
_USES_CUDA, _STARTS = "CUDA enviroments", "| training on "  # fairseq's spelling
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@dataclass(frozen=True)
class Updated:
    loss: float
    """Of a piece, in nats, as all losses here. fairseq counts bits."""


@dataclass(frozen=True)
class Saved:
    """A checkpoint is complete, and fairseq will not write a later one under its name."""

    name: str
    update: int
    dev_loss: float | None
    """None if it saved without validating."""


def find_fairseq() -> Path:
    if program := shutil.which("fairseq-train"):
        return Path(program).absolute()
    raise UserError(
        "`nmt.engine: fairseq` needs fairseq-train, which is not on PATH. Run snakemake with "
        "`--sdm conda`, or add to PATH the bin folder of an environment from envs/fairseq.yaml."
    )


def run_fairseq(command: list[str], folder: Path, on_gpu: bool) -> Generator[Updated | Saved]:
    """Train in `folder`. Closing the generator ends fairseq."""
    environment = {k: x for k, x in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    # fairseq cannot load its own checkpoints as weights only.
    environment |= {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", "LOGLEVEL": "INFO"}
    environment.pop("TORCH_FORCE_WEIGHTS_ONLY_LOAD", None)
    last_lines: deque[str] = deque(maxlen=12)
    stopped = uses_cuda = False

    def forward(*_: object) -> None:
        nonlocal stopped
        stopped = True
        child.terminate()

    with subprocess.Popen(
        [*command, "--log-format=json", "--log-interval=1"],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        preexec_fn=_dying_with_parent(),
    ) as child:
        handlers = [signal.signal(number, forward) for number in _STOP_SIGNALS]
        try:
            for line in child.stdout or ():
                uses_cuda |= _USES_CUDA in line
                if on_gpu and _STARTS in line and not uses_cuda:
                    raise UserError(
                        "fairseq's torch cannot use this job's GPU. Build its environment again "
                        "with CUDA (see envs/fairseq.yaml), or set `compute: {gpus: 0}`."
                    )
                if event := _event(line):
                    yield event
                else:
                    last_lines.append(line.rstrip()[:300])
            child.wait()
        finally:
            child.kill()
            for number, handler in zip(_STOP_SIGNALS, handlers, strict=True):
                signal.signal(number, handler)
    if stopped:
        raise Interrupted("fairseq was stopped. Run again to continue from its last checkpoint.")
    # The caller closes the generator at the last checkpoint, so no other end is a success.
    heading = f"fairseq-train ended early, with status {child.returncode}. Its last lines:"
    raise UserError("\n    ".join([heading, *last_lines]))


def _event(line: str) -> Updated | Saved | None:
    if found := _UPDATED.search(line):
        return Updated(float(json.loads(found[1])["loss"]) * math.log(2))
    if found := _SAVED.search(line):
        dev_loss = None if found[3] == "None" else float(found[3]) * math.log(2)
        return Saved(Path(found[1]).name, int(found[2]), dev_loss)
    return None


def _dying_with_parent() -> Callable[[], object] | None:
    """If this process is killed, its lock on the folder goes, so fairseq must not write on."""
    if sys.platform != "linux":
        return None
    prctl, set_parent_death_signal = ctypes.CDLL(None).prctl, 1
    return lambda: prctl(set_parent_death_signal, int(signal.SIGKILL))
