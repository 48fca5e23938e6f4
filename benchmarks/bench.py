"""One run of the benchmarks: its options, its folder, and the processes that it starts."""

import json
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from benchmarks.processes import Failure, Process
from mtloom.files import remove
from mtloom.settings.base import Section
from mtloom.settings.load import load_settings
from mtloom.settings.root import Settings
from mtloom.settings.values import Values

PROBES = Path(__file__).parent / "probes"
MTLOOM = [sys.executable, "-P", "-m", "mtloom"]
TOY = {"encoder_layers": 1, "decoder_layers": 1, "width": 64, "feed_forward": 64, "heads": 2}


class Absent(Failure):
    """Something that a row needs was not named."""


@dataclass
class Bench:
    work: Path
    data: Path | None
    model: Path | None
    test: list[Path]
    """The sources and references on which the trained `model` is timed and scored."""
    pythons: dict[str, list[str]]
    """For each peer, the command prefix that runs its Python."""
    gpu: bool
    cpu_time: bool
    """One thread and CPU time, in place of the wall clock."""
    smoke: bool
    time_limit: float
    processes: list[Process] = field(default_factory=list)
    locks: dict[str, threading.Lock] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # pydantic builds each model at its first use, which is not safe in the rows' threads.
        sections = [Section]
        for section in sections:
            section.model_rebuild()
            sections += section.__subclasses__()

    def size[T](self, real: T, smoke: T) -> T:
        return smoke if self.smoke else real

    @property
    def precision(self) -> str:
        """The peers': fp32 on a CPU, and half precision on a GPU."""
        return "auto" if self.gpu else "fp32"

    @cached_property
    def settings(self) -> Settings:
        return self.preset("paper")

    def preset(self, name: str) -> Settings:
        toy = {"nmt": {"transformer": TOY, "dynconv": TOY}}
        return load_settings({"preset": name} | self.size({}, toy))

    def folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.work))

    def once(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder of inputs, shared by rows and by later runs with the same --work."""
        folder = self.work / self.size("inputs", "smoke-inputs") / name
        with self.locks.setdefault(name, threading.Lock()):
            if not (done := folder.with_name(f"{name}.done")).exists():
                remove(folder)
                folder.mkdir(parents=True)
                make(folder)
                done.touch()
        return folder

    def python(self, peer: str) -> list[str]:
        if not self.pythons[peer]:
            raise Absent(f"no --{peer} given")
        return self.pythons[peer]

    def probe(self, peer: str) -> list[Any]:
        return [*self.python(peer), PROBES / f"on_{peer}.py"]

    def start(self, name: str, command: list[Any], threads: int = 4, **plan: Any) -> Process:
        """`plan` is for a probe's meter. Rules give 4 threads to a job that has a GPU."""
        folder = self.folder(name)
        plan |= {"gpu": self.gpu, "cpu_time": self.cpu_time, "folder": str(folder)}
        count = str(1 if self.cpu_time else threads)
        environment = {
            "BENCHMARK_PLAN": json.dumps(plan | {"launched": time.time()}),
            "PYTHONUTF8": "1",
            "TORCHINDUCTOR_CACHE_DIR": str(folder / "compiled"),  # so that compiling is counted
            **{f"{library}_NUM_THREADS": count for library in ("OMP", "MKL", "OPENBLAS", "RAYON")},
            **({} if self.gpu else {"CUDA_VISIBLE_DEVICES": ""}),
        }
        self.processes.append(process := Process(command, folder, environment, self.time_limit))
        return process

    def run(self, name: str, command: list[Any]) -> Process:
        return self.start(name, command).wait()

    def step(self, step: str, inputs: dict, outputs: dict, **settings: Any) -> list[str]:
        """The arguments of `mtloom` with which a rule runs a step."""
        machine = {"compute": self.settings.compute, "gpus": int(self.gpu), "local": False}
        placement = {"inputs": inputs, "outputs": outputs, "keep_after_code_change": False}
        placement["machine"] = machine | {"arguments": {}}
        full, chosen = Values.of(settings)
        work = {"step": step, "settings": full, "chosen": chosen, "watched": None}
        return ["step", to_json(work).decode(), to_json(placement).decode(), "logs/step.log"]
