"""The QE models that translation rows and corpora name as their `judge`."""

from collections.abc import Collection
from typing import Any

from mtloom.recipes.book import RecipeError
from mtloom.recipes.nodes import Given, PairGraph
from mtloom.recipes.paths import QE_ROW
from mtloom.recipes.supply import Lack


class Judges:
    """`rows` are the QE rows. Their graph needs this one, so it is asked only later."""

    def __init__(self, graph: PairGraph[Any], rows: Collection[str]) -> None:
        self.graph, self.rows = graph, rows
        self.asked: dict[str, str] = {}
        """The QE row that each place names."""

    def folder(self, place: str, user: str, judge: str | None) -> str | None:
        graph = self.graph
        if judge is None:
            return None
        if judge in self.rows:
            graph.supply.qe()
            self.asked[place] = judge
            return graph.at(f"results/models/{QE_ROW}", system=judge)
        folder, manifest = graph.supply.model(place, judge, "estimation")
        if (pair := (manifest["src"], manifest["tgt"])) != (graph.src, graph.tgt):
            raise Lack(f"a judge of this pair: {folder} is for {'-'.join(pair)}")
        require_self_reliance(place, judge, (manifest["pseudo_pe"] or {}).get("engine"))
        return graph.take(f"{user}.judge", Given(folder, "estimation"))


def require_self_reliance(place: str, judge: str, engine: str | None) -> None:
    if engine in ("data", "http"):
        raise RecipeError(
            f"{place}: the judge `{judge}` takes its pseudo post-edits from `{engine}`, so it "
            "cannot score new text alone. Name a QE model without them, or with its own engine."
        )
