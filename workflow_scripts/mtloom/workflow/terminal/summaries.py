"""The words at a run's start and at its end, from Snakemake's graph of jobs."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from mtloom.files import read_lines

WIDTH = 100
RESULTS = Path("results")
MEASURES = {"pearson": "Pearson", "bleu": "BLEU"}


def plan(dag: Any) -> Iterator[str]:
    order = TopologicalSorter({job: dag.dependencies[job] for job in dag.jobs}).static_order()
    rules = Counter(job.rule.name for job in order if dag.needrun(job))
    jobs = ", ".join(rule if count == 1 else f"{rule}×{count}" for rule, count in rules.items())
    for text in (f"To make: {', '.join(_targets(dag))}", f"Jobs:    {jobs}"):
        yield textwrap.fill(text, WIDTH, subsequent_indent=" " * 9, break_on_hyphens=False)
    yield "Each job has a log in logs/. For Snakemake's own output, add --logger-mtloom-detail."


def results(dag: Any) -> Iterator[str]:
    jobs = list(dag.jobs)
    rows = [Path(job.output.table) for job in jobs if {"table", "scores"} <= {*job.output.keys()}]
    yield from score_tables(sorted(filter(Path.exists, rows)))
    outputs = [Path(path) for job in jobs for path in job.output]
    folders = {path.parent for path in outputs if path.parent.parent == RESULTS}
    places = _targets(dag)
    for folder in sorted(folders):
        first, *others = (path for path in outputs if path.parent == folder)
        places.append(f"{folder}/" if others else str(first))
    yield "\nFiles"
    yield from (f"  {place}" for place in dict.fromkeys(places))


def score_tables(rows: list[Path]) -> Iterator[str]:
    """A table for each measure, with a line for each row's file and a column for each set."""
    tables: dict[str, dict[str, dict[str, str]]] = {}
    for path in rows:
        header, *lines = [line.split("\t") for line in read_lines(path)] or [[]]
        for cells in (dict(zip(header, line, strict=False)) for line in lines):
            for measure in MEASURES.keys() & cells.keys():
                table = tables.setdefault(MEASURES[measure], {})
                table.setdefault(path.stem, {})[cells["split"]] = cells[measure]
    for title, table in tables.items():
        splits = list(dict.fromkeys(split for scores in table.values() for split in scores))
        lines = [[f"  {row}", *(x.get(split, "") for split in splits)] for row, x in table.items()]
        lines.insert(0, [title, *splits])
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        yield ""
        for name, *scores in lines:
            yield "  ".join(
                [name.ljust(first), *map(str.rjust, scores, widths, strict=True)]
            ).rstrip()


def _targets(dag: Any) -> list[str]:
    """The files asked for, less their by-products. A rule such as `all` stands for its inputs."""
    targets: set[str] = set()
    for job in dag.targetjobs:
        paths = list(map(str, job.output or job.input))
        targets.update([x for x in paths if Path(x).is_relative_to(RESULTS)] or paths)
    return sorted(targets)
