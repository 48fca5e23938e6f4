"""What the report reads: the rows that exist or are asked for, and the files behind them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from mtloom.corpus.names import set_kind
from mtloom.errors import UserError
from mtloom.recipes import paths
from mtloom.recipes.book import MONO, REAL
from mtloom.recipes.graph import TASKS
from mtloom.recipes.nodes import PairGraph
from mtloom.recipes.qe_graph import QeGraph
from mtloom.recipes.supply import find
from mtloom.steps.state import STATE
from mtloom.workflow.refusal import refusing
from mtloom.workflow.report_curves import curves_behind, models_behind
from mtloom.workflow.steps import Wildcards
from mtloom.workflow.tables import RESULT, Tables, table_of

TEMPLATES = Path(__file__).parents[1] / "report/templates"
# Addresses, and settings that decide no score.
UNSHOWN = {"compute", "keep_after_code_change", "mlqe_pe_url", "submission", "url", "key_variable"}
UNSHOWN |= {"concurrency", "timeout_seconds", "retries", "unusable_share"}
MAY_BE_PATHS = {"data", "encoder", "model", "from", "predictions", "judge"}
SHOWN_ELSEWHERE = {"baseline", "seeds", "published", "table", "pairs"}

Inputs = Iterator[tuple[str, str]]


class ReportJob:
    def __init__(self, tables: Tables) -> None:
        self.tables, self.graph, self.data = tables, tables.graph, tables.data

    def inputs(self, w: Wildcards) -> dict[str, Any]:
        """Each is made on the way to one of the rows, so none adds a job."""
        rows = list(self._rows(w))
        with refusing():
            if not rows:
                raise UserError(
                    "There is nothing to report: results/ holds no row of the data "
                    f"`{self.data.name}`. Ask for one in the same command, as in `snakemake "
                    "results/qe_en_zh_xlmr.tsv results/report.html`."
                )
        inputs: dict[str, Any] = {}
        for pair, row in rows:
            with refusing():
                pair.row(row)
            inputs.update(_scored_sets(pair, row))
            inputs.update(_checks_of_data(pair, row))
            for run, path, _ in curves_behind(pair, row):
                inputs[f"curves/{_key(pair)}/{run}"] = path
        return inputs | {"also": [pair.at(RESULT, system=row) for pair, row in rows]}

    def templates(self, w: Wildcards) -> list[str]:
        return sorted(map(str, TEMPLATES.iterdir()))

    def settings(self, w: Wildcards) -> dict[str, Any]:
        rows = list(self._rows(w))
        lines = ((pair, *each) for pair, row in rows for each in curves_behind(pair, row))
        return {
            "rows": {f"{_key(pair)}/{row}": self._facts(pair, row) for pair, row in rows},
            "lines": {f"{_key(pair)}/{run}": line for pair, run, _, line in lines},
            "synthetic": self.data.name == "sample",
            "settings": self._shown(self.graph.settings.model_dump(mode="json")),
            "state": STATE,
        }

    def _rows(self, w: Wildcards) -> Iterator[tuple[PairGraph[Any], str]]:
        wanted = {Path(target).as_posix() for target in self.tables.requested()} or {"all"}
        if "all" in wanted:
            wanted.update(self.tables.default_targets(w))
        for pair in (self.graph.of(task, *x) for task in TASKS for x in self.graph.pairs(task)):
            # A row may be left over from data or a recipe that has since been taken away.
            for row in self.tables.rows(pair):
                if table_of(pair) in wanted or self.tables.is_built(pair, row):
                    yield pair, row

    def _facts(self, pair: PairGraph[Any], name: str) -> dict[str, Any]:
        row = pair.row(name)
        return {
            "about": self._about(pair, name),
            "baseline": pair.baseline(name),
            "published": row.definition.keys.published.get(f"{pair.src}-{pair.tgt}", ""),
            "paper": row.definition.paper or "As the settings give it",
            "bagged": getattr(row, "bagged", False),
            "engine": getattr(row, "engine", None),
        }

    def _about(self, pair: PairGraph[Any], name: str) -> str:
        """Its description, and the keys by which the user made or changed it."""
        given = getattr(self.graph.settings, pair.task).rows.get(name) or {}
        about = pair.row(name).definition.keys.about
        keys = self._shown({key: x for key, x in given.items() if key not in SHOWN_ELSEWHERE})
        if "about" in given or not keys:
            return about
        text = yaml.safe_dump(keys, default_flow_style=True, allow_unicode=True, sort_keys=False)
        return f"{about} Keys: {' '.join(text.split())}".lstrip()

    def _shown(self, value: Any, key: str = "") -> Any:
        """A report gets passed around, so a folder goes by its last name. Hub names stay whole."""
        if isinstance(value, dict):
            return {k: self._shown(x, k) for k, x in value.items() if k not in UNSHOWN}
        if isinstance(value, list):
            return [self._shown(each) for each in value]
        if key in MAY_BE_PATHS and value and isinstance(value, str):
            is_path = value[0] in "/~." or find(value, self.graph.started_in).exists()
            return (Path(value).name or value) if is_path else value
        return value


def _key(pair: PairGraph[Any]) -> str:
    return f"{pair.task}/{pair.src}_{pair.tgt}"


def _scored_sets(pair: PairGraph[Any], row: str) -> Inputs:
    sources, truths = paths.TEXT_SET + "/source.txt", paths.TEXT_SET + "/references.jsonl"
    if pair.task == "qe":
        sources, truths = paths.QE_SET + "/rows.jsonl", paths.QE_SET + "/labels.jsonl"
    yield f"scores/{_key(pair)}/{row}", pair.at(paths.SCORES, system=row)
    for split in pair.row(row).splits:
        key = f"{_key(pair)}/{split}"
        yield (
            f"predictions/{key}/{row}",
            pair.at(paths.predictions_of(paths.ROW), system=row, split=split),
        )
        yield f"sources/{key}", pair.at(sources, split=split)
        yield f"truths/{key}", pair.at(truths, split=split)
        if pair.task == "qe" and pair.row(row).runs:
            yield f"problems/{key}/{row}", pair.at(paths.PROBLEMS, system=row, split=split)


def _checks_of_data(pair: PairGraph[Any], row: str) -> Inputs:
    """The review of its pseudo post-edits, and the cleaning of its translation models' text."""
    if isinstance(pair, QeGraph):
        for review in pair.reviews(row):
            yield f"reviews/{_key(pair)}/{pair.row(row).engine}", review
    cleaning = f"cleaning/{pair.src}_{pair.tgt}"
    languages = {"source": pair.src, "target": pair.tgt}
    for corpus in (x for model in models_behind(pair, row) for x in model.corpora):
        for side, text in corpus.texts.items():
            if text == MONO:
                yield f"{cleaning}/mono.{languages[side]}", pair.at(paths.MONO_CLEANING, side=side)
            elif text == REAL or set_kind(text):
                yield f"{cleaning}/{text}", pair.at(paths.CLEANING, text=text)
