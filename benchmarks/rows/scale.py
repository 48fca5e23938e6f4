"""The paper's amount of text, through the real rules, up to the first updates of training."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.bench import TOY, Bench
from benchmarks.inputs import chinese_lines, parallel_lines, varied
from benchmarks.rows.startup import SNAKEMAKE
from benchmarks.table import Figure
from mtloom.files import read_json, write_json, write_lines

TEXT = "work/text/ug_zh"
PAIRS, LINES = 170_000, 8_000_000


def scale(bench: Bench) -> Iterator[Figure]:
    seconds = []
    for count in bench.size((LINES // 10, LINES), (300, 3000)):
        experiment = Experiment(bench, count)
        experiment.make([f"{TEXT}/mono.target.txt", f"{TEXT}/real.source.txt"])
        kept = read_json(experiment.folder / TEXT / "cleaning/mono.target.json")["kept"]
        yield f"{count:,} lines: cleaning keeps {kept:,}", f"{experiment.seconds:.0f} s"
        experiment.write_stand_in_sources(kept)
        rules = ["learn_codec", "encode_text", "train_nmt"]
        experiment.make(["work/nmt/ug_zh/models/bt-1", "--allowed-rules", *rules])
        seconds.append(experiment.seconds)
        yield f"{count:,} lines: raw text to 3 updates", f"{seconds[-1]:.0f} s"
        yield from experiment.report(f"{count:,} lines")
    ratio = seconds[1] / seconds[0]
    yield "Time for ten times the lines", f"{ratio:.1f}x"


class Experiment:
    def __init__(self, bench: Bench, lines: int) -> None:
        self.bench, self.folder = bench, bench.folder("scale")
        self.seconds = 0.0
        self.jobs: dict[str, tuple[float, float]] = {}  # peak gigabytes, and seconds
        data = self.folder / "data"
        write_lines(data / "mono/zh.txt", varied(chinese_lines(bench), lines))
        sets = (parallel_lines(bench, split) for split in ("train", "dev"))
        for lang, train, dev in zip(("ug", "zh"), *sets, strict=True):
            write_lines(data / f"nmt/ug-zh/train.{lang}", _joined(train, bench.size(PAIRS, 300)))
            write_lines(data / f"nmt/ug-zh/dev.{lang}", dev[:100])
        # With a toy model on the CPU, training's memory is what it takes besides its model.
        nmt = {"transformer": TOY, "bt": {"updates": 3, "accumulate": 1, "batch_tokens": 1024}}
        config = {"data": str(data), "preset": "paper", "nmt": nmt, "compute": {"gpus": 0}}
        write_json(self.folder / "config.yaml", config)

    def make(self, arguments: list[str]) -> None:
        cores = os.process_cpu_count()
        command = [*SNAKEMAKE, "-d", self.folder, "--cores", cores, *arguments]
        snakemake = self.bench.start("snakemake", command)
        while snakemake.running():
            with suppress(psutil.NoSuchProcess):
                self._note_jobs(psutil.Process(snakemake.child.pid))
            time.sleep(0.25)
        self.seconds += snakemake.wait().seconds

    def write_stand_in_sources(self, count: int) -> None:
        """Real Uyghur lines take the place of back-translations, which need a GPU."""
        lines = (self.folder / TEXT / "real.source.txt").read_bytes().splitlines(keepends=True)
        with (self.folder / TEXT / "back.source.txt").open("wb") as file:
            file.writelines(islice(cycle(lines), count))

    def report(self, label: str) -> Iterator[Figure]:
        largest = max(size for size, _ in self.jobs.values())
        for name, (size, seconds) in self.jobs.items():
            yield f"{label}: {name}", f"{size:.2f} GB, {seconds:.0f} s"
        yield f"{label}: the largest job", f"{largest:.2f} GB"
        files = sum(path.is_file() for path in (self.folder / "work").rglob("*"))
        yield f"{label}: files in work/", f"{files:,}"

    def _note_jobs(self, parent: psutil.Process) -> None:
        for process in parent.children():
            with suppress(psutil.NoSuchProcess):
                command = process.cmdline()
                if command[-5:-3] != ["mtloom", "step"]:
                    self._note_jobs(process)
                    continue
                # Proportional sizes count a page that the workers share only once.
                family = [process, *process.children(recursive=True)]
                size = sum(member.memory_full_info().pss for member in family) / 1e9
                name = str(Path(command[-1]).relative_to("logs").with_suffix(""))
                peak, _ = self.jobs.get(name, (0, 0))
                self.jobs[name] = max(size, peak), time.time() - process.create_time()


def _joined(lines: list[str], count: int) -> Iterator[str]:
    """Two lines end to end, never the same two again. Both sides of a corpus stay aligned."""
    for number in range(count):
        shift, first = divmod(number, len(lines))
        yield f"{lines[first]} {lines[(first + shift + 1) % len(lines)]}"


ROWS = {"scale": scale}
