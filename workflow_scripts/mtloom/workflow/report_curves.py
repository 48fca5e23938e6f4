"""The trainings behind a row, and where the report draws each one's curve."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mtloom.recipes import paths
from mtloom.recipes.nmt_graph import NmtGraph
from mtloom.recipes.nmt_nodes import Averaged, Model, Trained, Tuned
from mtloom.recipes.nodes import PairGraph
from mtloom.recipes.qe_graph import QeGraph
from mtloom.recipes.qe_nodes import Adaptation, Run
from mtloom.report.curves import Line


def curves_behind(pair: PairGraph[Any], row: str) -> Iterator[tuple[str, str, Line]]:
    """Each run's name, the path of its curve, and its line."""
    for model in models_behind(pair, row):
        nmt = pair.nmt() if isinstance(pair, QeGraph) else pair
        path = paths.TUNED_CURVE if isinstance(model, Tuned) else paths.NMT_CURVE
        yield model.name, pair.at(path, name=model.name), _nmt_line(nmt, model)
    for run in _qe_runs(pair, row):
        if isinstance(run.base.origin, Adaptation):
            name = Path(run.base.path).name
            yield name, pair.at(paths.ADAPTATION_CURVE, adapted=name), Line("XLM-R", name)
        parent = _run_name(run.parent) if isinstance(run.parent, Run) else None
        line = Line(f"{run.base.kind} models", run.system.partition(".")[0], parent)
        yield _run_name(run), pair.at(paths.QE_CURVE, **run.wildcards), line


def models_behind(pair: PairGraph[Any], row: str) -> Iterator[Trained | Tuned]:
    """The translation models, each after those that it learns from."""
    if isinstance(pair, NmtGraph):
        yield from (x for model in pair.row(row).tuned for x in _ancestry(model))
        models = [model for members in pair.row(row).runs for model in members.scored]
    else:
        models = [x for run in _qe_runs(pair, row) if isinstance(x := run.base.origin, Model)]
    for model in models:
        yield from _ancestry(model)


def _ancestry(model: Model | Tuned | str | None) -> Iterator[Trained | Tuned]:
    model = model.of if isinstance(model, Averaged) else model
    if isinstance(model, Trained | Tuned):
        for earlier in (model.parent, *(x for corpus in model.corpora for x in corpus.teachers)):
            yield from _ancestry(earlier)
        yield model


def _qe_runs(pair: PairGraph[Any], row: str) -> list[Run]:
    if not isinstance(pair, QeGraph):
        return []
    own = pair.row(row)
    runs = [run for each in (own, *(own.beside or ())) for runs in each.runs for run in runs]
    for run in runs:
        if isinstance(run.parent, Run):
            runs.append(run.parent)
    return runs


def _nmt_line(pair: PairGraph[Any], model: Trained | Tuned) -> Line:
    """Of several members, the name says which one the row's score is of."""
    name = model.row
    if isinstance(model, Trained) and len((members := pair.row(model.row).runs[0]).models) > 1:
        number = re.findall(r"-(\d+)", model.name)[-1]
        is_row = number == "1" and model.row in pair.scored_rows() and not members.together
        name += f"-{number} ({'the row' if is_row else 'a member'})"
    chart = model.row + (f" ({pair.tgt}-{pair.src})" if model.reverse else "")
    parent = model.parent.name if isinstance(model.parent, Trained | Tuned) else None
    return Line(chart, name, parent)


def _run_name(run: Run) -> str:
    return ".".join(map(str, run.wildcards.values()))
