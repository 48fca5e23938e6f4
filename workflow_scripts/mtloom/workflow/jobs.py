"""What the rules of both tasks ask of the graph: rows, engines, and users' files."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mtloom.errors import UserError
from mtloom.recipes.graph import Graph
from mtloom.recipes.nodes import Given, PairGraph, Translating
from mtloom.recipes.paths import ROW, at, predictions_of, run_name
from mtloom.recipes.supply import Lack
from mtloom.workflow import preflight
from mtloom.workflow.data import Data, model_files
from mtloom.workflow.refusal import refusing
from mtloom.workflow.steps import Wildcards

RUN_SUFFIX = r"(?:\.run\d+)?"
# What a registry adds to a name that is taken.
OTHER = r"(?:~\d+)?"
ENGINE_STEPS = {
    "nmt": "engines.ours:translate_text",
    "transformers": "engines.pretrained:translate_text",
    "http": "engines.service:translate_text",
}


def engine_step(engine: Translating) -> str:
    return "qe.judging:translate_text" if engine.judge else ENGINE_STEPS[engine.engine]


def engine_inputs(engine: Translating) -> dict[str, str | None]:
    return {"model": engine.model} | ({"judge": engine.judge} if engine.judge else {})


def one_of(names: Iterable[str], suffix: str = "") -> str:
    """A wildcard's constraint."""
    return f"(?:{'|'.join(map(re.escape, names)) or '(?!)'}){suffix}"


def node[Node](nodes: Mapping[str, Node], name: str) -> Node:
    with refusing():
        if name not in nodes:
            raise UserError(f"No row that the data allows needs `{name}`. Ask for a row instead.")
    return nodes[name]


def row_and_run(system: str) -> tuple[str, int]:
    row, _, run = system.partition(".run")
    return row, int(run or 1)


class Jobs:
    def __init__(self, task: str, graph: Graph, data: Data) -> None:
        self.task, self.graph, self.data, self.settings = task, graph, data, graph.settings
        self.declared = getattr(graph.book, task)

    def pair(self, w: Wildcards) -> PairGraph[Any]:
        return self.graph.of(self.task, w.src, w.tgt)

    def rows(self, *verbs: str, suffix: str = "") -> str:
        """The constraint for the scored rows that have one of `verbs`, or for all."""
        rows = (row for row in self.declared.rows.values() if row.keys.table != "never")
        return one_of((row.name for row in rows if row.verb in verbs or not verbs), suffix)

    def row(self, w: Wildcards) -> Any:
        """Refuses, before any job starts, a row that the data does not allow."""
        name, run = row_and_run(w.system)
        with refusing():
            try:
                row = self.pair(w).row(name)
            except Lack as lack:
                raise UserError(f"{self.task}.rows.{name}: {self.data.remedy(lack)}") from None
            if run > row.seeds or name not in self.pair(w).scored_rows():
                raise UserError(f"There is no result `{w.system}` for {w.src}-{w.tgt}.")
        return row

    def predictions(self, w: Wildcards) -> dict[str, list[str]]:
        """For each scored set, those of each run."""
        row = self.row(w)
        runs = [run_name(w.system, run) for run in range(1, row.seeds + 1)]
        pattern = predictions_of(ROW)
        return {
            split: [at(pattern, w, task=self.task, system=run, split=split) for run in runs]
            for split in row.splits
        }

    def outside_predictions(self, w: Wildcards) -> list[str]:
        sets = (self.data.qe if self.task == "qe" else self.data.parallel)(w.src, w.tgt)
        file = node(self.row(w).predictions, split := sets.named(w.split))
        arguments = self.task, w.src, w.tgt, split, self.settings.seed, str(file)
        self.data.require(preflight.check_predictions, [file, *sets.files(split)], *arguments)
        return [str(file)]

    def engine_settings(
        self, w: Wildcards, engine: Translating, reverse: bool = False
    ) -> dict[str, Any]:
        """What decides an engine's translations, apart from its model folder and its precision."""
        if not (outside := engine.outside) or engine.engine == "nmt":
            return {"search": engine.search, "seed": engine.seed} if engine.model else {}
        languages = dict(
            zip(("src", "tgt"), (w.tgt, w.src) if reverse else (w.src, w.tgt), strict=True)
        )
        if engine.engine == "http":
            return {"url": outside.url, "model": outside.model} | languages
        told = {"prefix": outside.prefix, "languages": outside.languages}
        return {"search": engine.search} | languages | told

    def engine_arguments(
        self, w: Wildcards, engine: Translating, reverse: bool = False
    ) -> dict[str, Any]:
        """A setting that is not set is no argument, and so no part of the fingerprint."""
        settings = self.engine_settings(w, engine, reverse)
        if engine.engine != "http":
            settings["precision"] = self.settings.precision
        return {name: value for name, value in settings.items() if value is not None}


class Imports:
    """Models that come from outside the experiment, for either task."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def given(self, w: Wildcards) -> Given:
        return node(self.graph.of(w.task, w.src, w.tgt).given, w.name)

    def given_files(self, w: Wildcards) -> list[str]:
        return sorted(str(path) for path in Path(self.given(w).folder).rglob("*") if path.is_file())

    def engine(self, w: Wildcards) -> tuple[str, list[str]]:
        name = node(self.graph.of(w.task, w.src, w.tgt).fetched, w.fetched)
        return model_files(name, self.graph.started_in)

    def encoder(self, w: Wildcards) -> tuple[str, list[str]]:
        return model_files(self.graph.encoder(w.encoder).model, self.graph.started_in)
