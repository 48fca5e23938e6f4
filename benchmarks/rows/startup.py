"""Small things that must stay quick."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bench import MTLOOM, Bench
from benchmarks.inputs import VOCABULARY, data_folder, reverse_codecs
from benchmarks.processes import Process
from benchmarks.table import Figure
from mtloom.files import write_lines
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.translation_folder import Member, TranslationFolder
from mtloom.steps.state import STATE

SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", Path(__file__).parents[2] / "Snakefile"]


def commands(bench: Bench) -> Iterator[Figure]:
    write_lines(text := bench.folder("uyghur") / "text", ["بۈگۈن ھاۋا ياخشى."])
    for command in ("--help", "normalize --lang ug", "segment --lang ug --unit syllable"):
        arguments = command.split() + ([text] if "ug" in command else [])
        yield f"`mtloom {command}`", _seconds(_repeated(bench, MTLOOM + arguments))


def dry_run(bench: Bench) -> Iterator[Figure]:
    folder = bench.folder("experiment")
    command = [*SNAKEMAKE, "-d", folder, "--dry-run", "--config", "preset=paper"]
    command += [f"data={data_folder(bench)}"]
    yield "Dry run of the `paper` DAG, in a new folder", _seconds(_repeated(bench, command))
    (folder / STATE).mkdir(parents=True)  # Here a run notes what it has checked.
    bench.run("startup", command)
    yield "Dry run of the `paper` DAG, after a run", _seconds(_repeated(bench, command))


def one_sentence(bench: Bench) -> Iterator[Figure]:
    folder = bench.once("reverse-model", partial(_write_model, bench))
    write_lines(text := folder / "text", ["今天天气很好。"])
    command = ["env", "NUMBA_DEBUG_CACHE=1", *MTLOOM, "translate", folder / "model", "-i", text]
    runs = _repeated(bench, command)
    # numba says when it saves what it has compiled, and torch leaves its code in a folder.
    compiled = any(
        b"saved to" in run.output.read_bytes() or any(run.folder.glob("compiled/*")) for run in runs
    )
    figure = f"{_seconds(runs)}, {'some' if compiled else 'no'} compilation"
    yield "Translate one Chinese sentence, base size", figure


def _write_model(bench: Bench, folder: Path) -> None:
    model = TranslationModel(bench.settings.nmt.transformer, VOCABULARY, VOCABULARY)
    members = [Member(model.sizes, model.state_dict())]
    TranslationFolder(*reverse_codecs(bench), members, max_length=256).save(folder / "model")


def _repeated(bench: Bench, command: list[Any]) -> list[Process]:
    return [bench.run("startup", command) for _ in range(bench.size(3, 1))]


def _seconds(runs: list[Process]) -> str:
    times = [run.cpu_seconds for run in runs]
    spread = f" ({min(times):.2f} to {max(times):.2f})" if len(times) > 1 else ""
    return f"{median(times):.2f} s{spread}"


ROWS = {"commands": commands, "dry-run": dry_run, "translate": one_sentence}
