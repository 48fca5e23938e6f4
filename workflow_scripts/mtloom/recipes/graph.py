"""The one graph of an experiment, which the rules, `check`, `plan`, tables and the report ask."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from mtloom.corpus.data_folder import DataFolder, Pair
from mtloom.errors import UserError
from mtloom.recipes.book import Book, RecipeError, require_no_cycle
from mtloom.recipes.judges import require_self_reliance
from mtloom.recipes.nmt_graph import NmtGraph
from mtloom.recipes.nodes import PairGraph, Registry
from mtloom.recipes.qe_graph import QeGraph
from mtloom.recipes.qe_nodes import Encoder
from mtloom.recipes.supply import Broken, Lack, Supply
from mtloom.settings.root import Settings

TASKS = ("qe", "nmt")


class Graph:
    def __init__(
        self, settings: Settings, folder: DataFolder, started_in: Path, broken: Broken = frozenset()
    ) -> None:
        self.settings, self.folder, self.started_in = settings, folder, started_in
        self.book = Book(settings)
        self._supply = partial(Supply, folder, started_in=started_in, broken=broken)
        self._nmt: dict[Pair, NmtGraph] = {}
        self.encoders: Registry[Encoder] = Registry()
        self.encoders.name(Encoder(settings.qe.encoder, settings.qe.xlmr.layers), "encoder")

    def nmt(self, src: str, tgt: str) -> NmtGraph:
        if (src, tgt) not in self._nmt:
            self._nmt[src, tgt] = NmtGraph(self.book, self.settings, self._supply(src, tgt))
            self._nmt[src, tgt].build_all()
        return self._nmt[src, tgt]

    def qe(self, src: str, tgt: str) -> QeGraph:
        return self._qe.get((src, tgt)) or self._new_qe(src, tgt)

    def of(self, task: str, src: str, tgt: str) -> PairGraph[Any]:
        return self.qe(src, tgt) if task == "qe" else self.nmt(src, tgt)

    def encoder(self, name: str) -> Encoder:
        """All pairs share their encoders."""
        return next(iter(self._qe.values()), self).encoders[name]

    def pairs(self, task: str) -> list[Pair]:
        """Those that have training data, and so rows."""
        folder = self.folder
        if task == "qe":
            return [pair for pair in folder.qe_pairs() if folder.has_qe(*pair)]
        directions = {x for src, tgt in folder.nmt_pairs() for x in ((src, tgt), (tgt, src))}
        return sorted(pair for pair in directions if folder.has_parallel(*pair))

    def default_pairs(self, task: str) -> list[Pair]:
        """Those of the default target. Parallel text of a QE pair is there for its predictor."""
        qe = self.pairs("qe")
        if task == "qe":
            return qe
        own = (pair for pair in self.folder.nmt_pairs() if self.folder.has_parallel(*pair))
        return [pair for pair in own if pair not in qe and pair[::-1] not in qe]

    def table_rows(self, graph: PairGraph[Any], is_wanted: Callable[[str], bool]) -> list[str]:
        """The rows that the data allows: those always in the table, and those that are wanted."""
        possible = [x for x in graph.scored_rows() if not isinstance(graph.problem(x), Lack)]
        chosen = {name for name in possible if is_wanted(name) or self._is_always(graph, name)}
        chosen |= {graph.baseline(x) or "" for x in chosen if graph.declared.rows[x].is_own}
        return [name for name in possible if name in chosen]

    def check(self) -> None:
        """Refuses what the user declares if it is wrong, or if the data allows it for no pair."""
        for task in TASKS:
            own = getattr(self.settings, task)
            if not (own.rows or own.corpora) or not (pairs := self.pairs(task)):
                continue
            default = self.default_pairs(task)
            pairs.sort(key=lambda pair: pair not in default)
            places = {f"{task}.{x}.{name}" for x in ("rows", "corpora") for name in getattr(own, x)}
            for name, row in getattr(self.book, task).rows.items():
                problems = [self.of(task, *pair).problem(name) for pair in pairs]
                for problem in problems[: len(default) or 1]:
                    if isinstance(problem, RecipeError) and (row.is_own or problem.place in places):
                        raise problem
                if row.is_own and all(isinstance(x, Lack | RecipeError) for x in problems):
                    raise row.refuse(f"it cannot be built for {'-'.join(pairs[0])}. {problems[0]}")
            for pair in pairs if task == "nmt" else ():
                self._check_judges(pair)

    def _check_judges(self, pair: Pair) -> None:
        if not (asked := self.nmt(*pair).judges.asked):
            return
        qe, needs = self.qe(*pair), self.book.nmt.needs | self.book.qe.needs
        for name, model in qe.translation_rows.items():
            needs[f"qe.rows.{name}"] = [*needs[f"qe.rows.{name}"], f"nmt.rows.{model}"]
        for place, name in asked.items():
            if place.startswith("nmt.corpora."):  # a row's model does not wait for its judge
                needs[place] = [*needs[place], f"qe.rows.{name}"]
            if problem := qe.problem(name):
                raise RecipeError(f"{place}: the judge `{name}` cannot be built. {problem}")
            if not (row := qe.row(name)).runs or name not in qe.scored_rows():
                raise RecipeError(f"{place}: the judge `{name}` has no model folder.")
            require_self_reliance(place, name, row.engine and qe.engines[row.engine].engine)
        require_no_cycle("nmt", needs)

    def notices(self) -> Iterator[str]:
        """Where a user's row is scored less than they may expect."""
        for task in TASKS:
            for name, row in getattr(self.book, task).rows.items():
                for pair in self.default_pairs(task) if row.is_own else ():
                    graph, shown = self.of(task, *pair), "-".join(pair)
                    if problem := graph.problem(name):
                        if not row.keys.pairs:
                            yield f"{row.place} is left out for {shown}. {problem}"
                    elif row.keys.table == "always" and not self._is_always(graph, name):
                        yield f"{row.place} needs `pairs` to join the {shown} table unasked."
                    elif missing := [
                        x for x in graph.scored_sets() if x not in graph.row(name).splits
                    ]:
                        yield f"{row.place} has no {shown} score on {', '.join(missing)}."

    def _is_always(self, graph: PairGraph[Any], name: str) -> bool:
        """Predictions whose path names no pair are of the one that has sets for all its files."""
        keys = graph.declared.rows[name].keys
        if keys.table != "always":
            return False
        if (
            not keys.predictions
            or keys.pairs
            or "{src}" in keys.predictions
            or "{tgt}" in keys.predictions
        ):
            return True
        pairs = (self.of(graph.task, *pair) for pair in self.default_pairs(graph.task))
        splits = {x: set(x.row(name).splits) for x in pairs if not x.problem(name)}
        return graph in splits and all(splits[x] < splits[graph] for x in splits if x is not graph)

    @cached_property
    def _qe(self) -> dict[Pair, QeGraph]:
        return {pair: self._new_qe(*pair) for pair in self.folder.qe_pairs()}

    def _new_qe(self, src: str, tgt: str) -> QeGraph:
        nmt, supply = partial(self.nmt, src, tgt), self._supply(src, tgt)
        graph = QeGraph(self.book.qe, self.settings, supply, nmt, self.encoders)
        graph.build_all()
        return graph


def needs(problem: UserError | None) -> str:
    """In a few words, for a list of targets."""
    return problem.needs if isinstance(problem, Lack) else str(problem or "")
