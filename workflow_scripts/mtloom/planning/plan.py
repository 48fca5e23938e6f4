"""A line for each training behind some targets, and their total."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from mtloom.corpus.data_folder import DataFolder
from mtloom.errors import UserError
from mtloom.planning.cost import WEIGHT_BYTES, Cost
from mtloom.planning.estimation_costs import EstimationCosts, encoder_parameters
from mtloom.planning.reuse import Reuse, foresee_reuse
from mtloom.planning.translation_costs import TranslationCosts
from mtloom.progress import duration, log
from mtloom.sample.generate import generate
from mtloom.training.device import choose_device
from mtloom.workflow.data import Data
from mtloom.workflow.dry_run import dry_run
from mtloom.workflow.jobs import row_and_run

HEADER = ("Row", "Training", "Examples", "Updates", "Passes", "Parameters", "Time", "Reused")
# Adam's two moments and the master weights, while a training is under way.
SAVED_COPIES = 3


class Costs:
    """`names` are those of rules/common.smk."""

    def __init__(self, names: dict[str, Any], scratch: Path) -> None:
        self.nmt_jobs, self.qe_jobs, self.graph = names["nmt"], names["qe"], names["graph"]
        self.folder, self.scratch = _readable(names["data"], scratch / "data"), scratch
        machine = names["machine"]
        torch.set_num_threads(machine.threads)
        self.device = choose_device(
            "auto" if machine.on_gpu else "cpu", self.graph.settings.precision
        )
        self.nmt, self.qe = cache(self._nmt), cache(self._qe)

    def training(self, rule: str, w: Any) -> tuple[str, str, Cost] | None:
        """The task, the name and the cost of a job that trains."""
        if rule in ("train_nmt", "fine_tune_nmt"):
            return "nmt", w.name, self.nmt(w.src, w.tgt).cost(self.nmt_jobs.trained(w))
        if rule == "fine_tune_pretrained":
            return "nmt", w.name, self.nmt(w.src, w.tgt).cost(self.nmt_jobs.tuned(w))
        if rule in ("train_qe", "fine_tune_qe"):
            name = f"{w.system}.{w.kind}.{w.fold}.{w.repeat}"
            return "qe", name, self.qe(w.src, w.tgt).run(self.qe_jobs.run(w))
        if rule == "adapt_encoder":
            return "qe", w.adapted, self.qe(w.src, w.tgt).adaptation(self.qe_jobs.adaptation(w))
        return None

    def other_bytes(self, rule: str, w: Any) -> float:
        """Features, encoders, and the copies of models in results/."""
        weights = 0
        if rule == "compute_features":
            return self.qe(w.src, w.tgt).feature_bytes(self.qe_jobs.features(w))
        if rule == "assemble_nmt_model":
            row, run = self.nmt_jobs.row(w), row_and_run(w.system)[1] - 1
            models = row.runs[run].scored if row.runs else row.tuned[:1]
            weights = sum(self.nmt(w.src, w.tgt).network(x).parameters for x in models)
        elif rule == "assemble_qe_model":
            runs = [run for run, _ in self.qe_jobs.members(w)]
            networks = [(x.base.path, self.qe(w.src, w.tgt).network(x.base)) for x in runs]
            frozen = {path: network.parameters - network.trained for path, network in networks}
            weights = sum(frozen.values()) + sum(network.trained for _, network in networks)
        elif rule == "import_encoder":
            weights = encoder_parameters(self.graph.encoder(w.encoder), self.graph.started_in)
        return WEIGHT_BYTES * weights

    def _nmt(self, src: str, tgt: str) -> TranslationCosts:
        return TranslationCosts(self.graph.nmt(src, tgt), self.folder, self.scratch, self.device)

    def _qe(self, src: str, tgt: str) -> EstimationCosts:
        graph = self.graph.qe(src, tgt)
        return EstimationCosts(graph, self.folder, self.nmt(src, tgt).outline, self.device)


def plan(
    experiment: Path, targets: Sequence[str], config: Sequence[str], configfiles: Sequence[Path]
) -> Iterator[str]:
    log.setLevel(logging.WARNING)
    lines: list[tuple[str, ...]] = []
    due: list[Cost] = []
    with (
        dry_run(experiment, config, configfiles, lambda _: targets or ["all"]) as (dag, names),
        tempfile.TemporaryDirectory(prefix="mtloom-plan-") as scratch,
    ):
        costs, disk = Costs(names, Path(scratch)), 0.0
        for job, reuse in foresee_reuse(dag, names["step"]).items():
            w = job.wildcards
            if found := costs.training(job.rule.name, w):
                task, name, cost = found
                lines.append(_cells(f"{task}_{w.src}_{w.tgt}_{cost.row}", name, cost, reuse))
                due += [cost] * (reuse != "yes")
            elif reuse != "yes":
                disk += costs.other_bytes(job.rule.name, w)
    widths = [max(map(len, column)) for column in zip(HEADER, *lines, strict=True)]
    for cells in (HEADER, *sorted(lines, key=lambda cells: cells[0].split("_")[:3])):
        places = zip(cells, "<<>>>>><", widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in places).rstrip()
    disk += sum(cost.kept_bytes for cost in due)
    disk += SAVED_COPIES * WEIGHT_BYTES * max((cost.trained for cost in due), default=0)
    yield ""
    time = duration(sum(cost.seconds for cost in due))
    yield f"Total: {len(due)} of {len(lines)} trainings to run, in about {time} on {costs.device}."
    yield "That is one job at a time. Early stopping shortens it; translating and features add."
    yield f"Disk needed: about {tqdm.format_sizeof(disk, 'B')}, for models and features."


def _cells(row: str, name: str, cost: Cost, reuse: Reuse) -> tuple[str, ...]:
    counts = f"{cost.examples:,}", f"{cost.updates:,}", f"{cost.passes:,.1f}"
    return row, name, *counts, tqdm.format_sizeof(cost.parameters), duration(cost.seconds), reuse


def _readable(data: Data, scratch: Path) -> DataFolder:
    if data.name == "sample":
        generate(scratch, data.settings.seed)
        return DataFolder(scratch)
    if not data.root.is_dir():
        raise UserError("A plan needs the data. Fetch it first with `snakemake downloads`.")
    return DataFolder(data.root, data.encoding, columns=data.folder.columns)
