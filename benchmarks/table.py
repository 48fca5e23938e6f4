"""Rows of ratios, printed as soon as each is measured."""

import platform
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import torch

from benchmarks.bench import Absent, Bench
from benchmarks.processes import Timing
from mtloom.cores import allowed_cores

RATIOS = ("Work", "mtloom", "Peer", "Ratio (range)", "Whole command", "Notes")
FIGURES = ("Measure", "Figure")

Figure = tuple[str, str]
Side = Callable[[], Timing]


@dataclass(frozen=True)
class Peer:
    name: str
    measure: Side

    @classmethod
    def started(cls, name: str, start: Callable[[], Side]) -> Peer:
        """A peer that cannot start says so in its own row, and ours is still measured."""
        try:
            return cls(name, start())
        except Exception as error:
            failure = error

        def fail() -> Timing:
            raise failure

        return cls(name, fail)


@dataclass(frozen=True)
class Contest:
    title: str
    ours: Side
    peers: list[Peer]
    note: Callable[[Timing], str] = lambda timing: ""
    whole_work: float | None = None
    """The work of the whole-command figure, where a real job is longer than the measured one."""


def print_row(*cells: object) -> None:
    line = " | ".join(str(cell).replace("|", "/") for cell in cells)
    print(f"| {line} |\n", end="", flush=True)


def print_header(columns: tuple[str, ...]) -> None:
    print_row(*columns)
    print_row(*["---"] * len(columns))


def explain(error: Exception) -> str:
    """A cell's worth of the reason. All of it goes to standard error."""
    if isinstance(error, Absent):
        return f"not measured: {error}"
    traceback.print_exception(error, limit=-3)
    return f"failed: {(str(error) or repr(error)).splitlines()[0][:100]}"


def print_contest(bench: Bench, contest: Contest) -> set[str]:
    """Measure each side in turn. Returns the peers' versions."""
    ours, versions = _attempt(contest.ours), set()
    if not contest.peers:
        is_timed = isinstance(ours, Timing)
        cells = (_figure(ours.rate), contest.note(ours)) if is_timed else (ours, "")
        print_row(contest.title, cells[0], "", "", "", cells[1])
    for peer in contest.peers:
        theirs = _attempt(peer.measure)
        sides = [side for side in (ours, theirs) if isinstance(side, Timing)]
        figures = [_figure(x.rate) if isinstance(x, Timing) else x for x in (ours, theirs)]
        ratio = whole = ""
        if len(sides) == 2:
            ratio, whole = _ratio(*sides), _whole(*sides, contest.whole_work)
        notes = " / ".join(filter(None, map(contest.note, sides)))
        theirs_cell = f"{peer.name}: {figures[1]}"
        print_row(contest.title, figures[0], theirs_cell, ratio, whole, notes)
        versions |= {", ".join(map(" ".join, x.versions.items())) for x in sides if x.versions}
    return versions


def print_machine(bench: Bench, peer_versions: set[str]) -> None:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    bf16 = "with" if torch.cpu.get_capabilities().get("avx512_bf16") else "without"
    hardware = [f"{processor} {bf16} AVX-512 bf16, {allowed_cores()} cores"]
    hardware += [torch.cuda.get_device_name()] if bench.gpu else []
    clock = "CPU time on one thread" if bench.cpu_time else "the wall clock"
    ours = [f"{name} {metadata.version(name)}" for name in ("torch", "numba", "numpy")]
    print(f"\nHardware: {'; '.join(hardware)}. Timed by {clock}.")
    if bench.smoke:
        print("This is a smoke run at toy sizes. Its figures mean nothing.")
    print(f"mtloom: Python {sys.version.split()[0]}, {', '.join(ours)}.")
    if peer_versions:
        print(f"Peers: {'; '.join(sorted(peer_versions))}.")


def _attempt(side: Side) -> Timing | str:
    try:
        return side()
    except Exception as error:
        return explain(error)


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def _ratio(ours: Timing, theirs: Timing) -> str:
    low, high = min(ours.rates) / max(theirs.rates), max(ours.rates) / min(theirs.rates)
    spread = f"{low:.2f} to {high:.2f}" if low < high else "one run"
    return f"{ours.rate / theirs.rate:.2f}x ({spread})"


def _whole(ours: Timing, theirs: Timing, work: float | None) -> str:
    mine, other = (
        x.seconds_for(work or max(ours.whole[0], theirs.whole[0])) for x in (ours, theirs)
    )
    label = ", extrapolated" if work else ""
    return f"{other / mine:.2f}x ({_figure(mine)} s / {_figure(other)} s{label})"
