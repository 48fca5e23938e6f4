"""Measured processes. Each has a folder for its output, its log and its result."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path


class Failure(Exception):
    """One side of a row has no figure. The other rows go on."""


@dataclass(frozen=True)
class Timing:
    stretches: list[tuple[float, float]]
    """The work and the seconds of each timed stretch."""
    whole: tuple[float, float]
    """The same for the whole command."""
    versions: dict[str, str] = field(default_factory=dict)
    megabytes: float = 0
    folder: Path = Path()

    @property
    def rates(self) -> list[float]:
        return [work / seconds for work, seconds in self.stretches]

    @property
    def rate(self) -> float:
        work, seconds = map(sum, zip(*self.stretches, strict=True))
        return work / seconds

    def seconds_for(self, work: float) -> float:
        """The whole command, with any further `work` at the warm rate."""
        return self.whole[1] + (work - self.whole[0]) / self.rate


class Process:
    def __init__(self, command: list, folder: Path, environment: dict, time_limit: float) -> None:
        self.folder, self.output, self.time_limit = folder, folder / "output", time_limit
        self.started = time.monotonic()
        self.cpu_seconds = self.seconds = 0.0
        with self.output.open("wb") as output, (folder / "log").open("wb") as log:
            self.child = subprocess.Popen(
                list(map(str, command)),
                cwd=folder,
                env=os.environ | environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=log,
                start_new_session=True,
            )

    def running(self) -> bool:
        if self.child.returncode is None:
            if time.monotonic() - self.started > self.time_limit:
                self.stop()
            ended, status, usage = os.wait4(self.child.pid, os.WNOHANG)
            if ended:
                self.stop()  # its data loaders
                self.child.returncode = os.waitstatus_to_exitcode(status)
                self.cpu_seconds = usage.ru_utime + usage.ru_stime
                self.seconds = time.monotonic() - self.started
        return self.child.returncode is None

    def stop(self) -> None:
        if self.child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)

    def wait(self) -> Process:
        while self.running():
            time.sleep(0.05)
        if self.child.returncode:
            lines = (self.folder / "log").read_text(errors="replace").strip().splitlines()
            late = self.seconds > self.time_limit
            reason = "out of time" if late else f"status {self.child.returncode}"
            raise Failure("\n".join([f"{self.folder.name}: {reason}", *lines[-15:]]))
        return self

    def wait_until_ready(self) -> None:
        while not (self.folder / "ready").exists() and self.running():
            time.sleep(0.05)

    def measure(self) -> Timing:
        """Give a probe its turn."""
        self.started = time.monotonic()
        with suppress(BrokenPipeError):
            os.write(self.child.stdin.fileno(), b"\n")
        self.wait()
        return Timing(**json.loads((self.folder / "result.json").read_bytes()), folder=self.folder)
