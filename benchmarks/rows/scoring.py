"""Scores and HTER, against sacrebleu's own command."""

import sys
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.bench import MTLOOM, Bench
from benchmarks.inputs import chinese_lines, data_folder, varied
from benchmarks.processes import Timing
from benchmarks.table import Contest, Peer
from mtloom.corpus.ingest import read_qe
from mtloom.files import read_records, write_lines
from mtloom.scoring.hter import MAX_TOKENS

SACREBLEU = [sys.executable, "-m", "sacrebleu"]


def translations(bench: Bench) -> Contest:
    """We also give BLEU5-SBP and an interval. sacrebleu is asked for neither."""
    folder, random, count = bench.folder("score"), Random(0), bench.size(100_000, 100)
    lines = list(varied(chinese_lines(bench), count))
    letters = "".join(lines)
    spoilt = (
        "".join(x if random.random() < 0.8 else random.choice(letters) for x in line)
        for line in lines
    )
    write_lines(hyp := folder / "hyp", spoilt)
    write_lines(ref := folder / "ref", lines)
    ours = [*MTLOOM, "score", "--lang=zh", hyp, ref]
    theirs = [*SACREBLEU, ref, "-i", hyp, "-m", "bleu", "chrf", "-tok", "zh", "-w", 2, "-b"]
    peer = Peer("sacrebleu", partial(_whole_commands, bench, [theirs], count))
    title = f"BLEU and chrF of {count:,} Chinese lines: lines/s"
    return Contest(title, partial(_whole_commands, bench, [ours], count), [peer])


def long_rows(bench: Bench) -> Contest:
    """Consecutive post-edited sentences are joined, up to the longest row that HTER takes."""
    folder, length = bench.folder("hter"), bench.size(MAX_TOKENS, 100)
    files = {name: folder / name for name in ("rows", "truth", "pseudo_pe")}
    read_qe(data_folder(bench), "utf-8", "en", "zh", split="dev", seed=1, **files)
    sides = {
        side: [record[side] for record in read_records(files[name])]
        for name, side in (("rows", "mt"), ("truth", "pe"))
    }
    rows: list[list[Path]] = []
    for first in range(0, len(sides["mt"]), len(sides["mt"]) // bench.size(10, 2)):
        rows.append([folder / f"{first}.{side}" for side in sides])
        for path, lines in zip(rows[-1], sides.values(), strict=True):
            write_lines(path, [" ".join("".join("".join(lines[first:]).split())[:length])])
    ours = [[*MTLOOM, "hter", "--unit=char", mt, pe] for mt, pe in rows]
    theirs = [[*SACREBLEU, pe, "-i", mt, "-m", "ter", "-b"] for mt, pe in rows]
    return Contest(
        f"HTER of one row of {length:,} characters: commands/s",
        partial(_whole_commands, bench, ours, 1),
        [Peer("sacrebleu", partial(_whole_commands, bench, theirs, 1))],
        lambda timing: f"slowest {1 / min(timing.rates):.2f} s",
    )


def _whole_commands(bench: Bench, commands: list[list[Any]], work: int) -> Timing:
    seconds = [bench.run("scoring", command).cpu_seconds for command in commands]
    return Timing([(work, each) for each in seconds], (work * len(seconds), sum(seconds)))
