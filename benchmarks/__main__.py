"""`python -m benchmarks [cpu|gpu|scale|startup|reading]` prints a Markdown table."""

import argparse
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch

from benchmarks import table
from benchmarks.bench import Bench
from benchmarks.rows import decoding, estimation, reading, scale, scoring, startup, text
from benchmarks.rows.training import training

CONTESTS = {
    "cpu": {
        "transformer": partial(training, kind="transformer", preset="small", tokens=4096),
        "dynconv": partial(training, kind="dynconv", preset="small", tokens=4096),
        "transformer-base": partial(training, kind="transformer", preset="paper", tokens=2048),
        "dynconv-base": partial(training, kind="dynconv", preset="paper", tokens=2048),
        "beam": decoding.trained,
        "beam-base": decoding.untrained,
        "qe": estimation.scoring,
        "score": scoring.translations,
        "hter": scoring.long_rows,
        "segment": text.segmenting,
        "tensors": text.tensors,
    },
    # The large batches come last, when the other rows have freed their memory.
    "gpu": {
        "transformer": partial(training, kind="transformer", preset="paper", tokens=4096),
        "dynconv": partial(training, kind="dynconv", preset="paper", tokens=4096),
        "qe": estimation.fine_tuning,
        "beam": decoding.trained,
        "beam-base": decoding.untrained,
        "sampling": decoding.back_translation,
        "transformer-large": partial(training, kind="transformer", preset="paper", tokens=32_768),
        "dynconv-large": partial(training, kind="dynconv", preset="paper", tokens=32_768),
    },
}
SUITES = CONTESTS | {"scale": scale.ROWS, "startup": startup.ROWS, "reading": reading.ROWS}
HERE = shlex.quote(sys.executable)
PEERS = {"fairseq": "", "ctranslate2": HERE, "comet": "", "thulac": HERE, "transformers": HERE}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suite", nargs="?", choices=SUITES, default="cpu")
    add("--only", nargs="+", metavar="ROW", default=[], help="measure only these rows")
    add("--data", type=Path, help="a data folder with real text (default: generated text)")
    add("--model", type=Path, help="a trained Transformer's folder, for the row `beam`")
    add("--test", type=Path, nargs=2, metavar=("SOURCE", "REFERENCE"), help="its test set")
    add("--smoke", action="store_true", help="toy sizes, to try the harness; needs no GPU")
    add("--work", type=Path, help="keep inputs and logs here, for further runs on the same data")
    add("--time-limit", type=float, default=1800, help="seconds for a process to start, or to run")
    for peer, default in PEERS.items():
        variable = f"BENCHMARK_{peer.upper()}"
        about = f"the command that runs this peer's Python (or ${variable})"
        add(f"--{peer}", metavar="PYTHON", default=os.environ.get(variable, default), help=about)
    options = parser.parse_args()
    if not set(options.only) <= set(SUITES[options.suite]):
        parser.error(f"the rows of {options.suite} are: {', '.join(SUITES[options.suite])}")
    if options.suite == "gpu" and not (options.smoke or torch.cuda.is_available()):
        parser.error("torch finds no GPU. --smoke tries these rows without one.")
    return options


def compare(bench: Bench, rows: dict[str, Callable]) -> set[str]:
    """GPU rows start up together, to spare the GPU's time. Timed stretches never overlap."""
    table.print_header(table.RATIOS)
    versions: set[str] = set()
    for group in ([name] for name in rows) if bench.cpu_time else [list(rows)]:
        started = time.monotonic()
        with ThreadPoolExecutor(len(group)) as pool:
            contests = {name: pool.submit(rows[name], bench) for name in group}
        for process in bench.processes:
            process.wait_until_ready()
        for name, contest in contests.items():
            if not bench.cpu_time:
                print(f"{time.monotonic() - started:.0f} s: measuring {name}", file=sys.stderr)
            try:
                versions |= table.print_contest(bench, contest.result())
            except Exception as error:
                table.print_row(name, table.explain(error), "", "", "", "")
    return versions


def list_figures(bench: Bench, rows: dict[str, Callable]) -> set[str]:
    table.print_header(table.FIGURES)
    for name, row in rows.items():
        try:
            for measure, figure in row(bench):
                table.print_row(measure, figure)
        except Exception as error:
            table.print_row(name, table.explain(error))
    return set()


def main() -> None:
    options = parse_options()
    rows = SUITES[options.suite]
    pythons = {peer: shlex.split(getattr(options, peer)) for peer in PEERS}
    with tempfile.TemporaryDirectory(prefix="mtloom-benchmarks-") as temporary:
        bench = Bench(
            work=(options.work or Path(temporary)).absolute(),
            data=options.data and options.data.absolute(),
            model=options.model and options.model.absolute(),
            test=[path.absolute() for path in options.test or ()],
            pythons=pythons | {"mtloom": [sys.executable]},
            gpu=options.suite == "gpu" and torch.cuda.is_available(),
            cpu_time=options.suite in ("cpu", "startup", "reading"),
            smoke=options.smoke,
            time_limit=options.time_limit,
        )
        bench.work.mkdir(parents=True, exist_ok=True)
        measure = compare if options.suite in CONTESTS else list_figures
        try:
            versions = measure(bench, {name: rows[name] for name in options.only or rows})
        finally:
            for process in bench.processes:
                process.stop()
        table.print_machine(bench, versions)


if __name__ == "__main__":
    main()
