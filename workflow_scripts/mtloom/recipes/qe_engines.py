"""Where each QE row's pseudo post-edits come from."""

from collections.abc import Callable, Mapping
from typing import Any

from mtloom.errors import UserError
from mtloom.recipes.book import validated
from mtloom.recipes.nodes import PairGraph, Registry, Translating
from mtloom.recipes.qe_nodes import Declaration
from mtloom.recipes.supply import Lack
from mtloom.settings.engines import OutsideEngine
from mtloom.settings.load import merge
from mtloom.settings.nmt import Search
from mtloom.settings.qe import PseudoPe


class Engines(Registry[Translating]):
    def __init__(self, graph: PairGraph[Any]) -> None:
        self.graph = graph

    def chosen(self, row: Declaration, own_model: Callable[[], str]) -> str | None:
        """The training set decides `auto`, so that adding a test set never changes the engine."""
        if row.keys.pseudo_pe is False:
            return None
        chosen = validated(f"{row.place}.pseudo_pe", PseudoPe, self._pseudo_pe(row.keys.pseudo_pe))
        kind: str = chosen.engine
        if kind == "auto":
            kind = "data" if self.graph.supply.qe().has("train", "pseudo_pe") else "nmt"
            if kind == "nmt" and row.keys.pseudo_pe == "if_given":
                return None
        if kind == "nmt":
            try:
                folder = own_model()
            except Lack as lack:
                needs = f"pseudo_pe in every set, a pseudo-PE engine, or {lack.needs}"
                raise Lack(needs, str(lack)) from None
            engine = Translating(kind, folder, chosen.search, self.graph.settings.seed)
        elif kind == "data":
            engine = Translating(kind)
        else:
            engine = self.graph.outside(kind, chosen, chosen.search)
        return self.name(engine, kind)

    def _pseudo_pe(self, given: Any) -> dict[str, Any]:
        """Another engine inherits only the search."""
        if not isinstance(given, Mapping):
            return self.graph.settings.qe.pseudo_pe.model_dump()
        base, over = self._pseudo_pe(given.get("like")), dict(given)
        over.pop("like", None)
        is_other = over.get("engine", base["engine"]) != base["engine"]
        return merge({"search": base["search"]} if is_other else base, over)

    def stored(self, row: Declaration, stored: dict[str, Any], part: Callable[[str], str]) -> str:
        """The engine of a user's model folder. `part` gives the path of a folder inside it."""
        kind = stored["engine"]
        engine = Translating(kind)
        if kind == "http":
            # A model folder may be a stranger's, so it alone cannot send text or a key anywhere.
            own = self.graph.settings.qe.pseudo_pe
            if (own.url, self.graph.supply.fill(own.model or "")) != (
                stored["url"],
                stored["model"],
            ):
                raise row.refuse(
                    f"{row.keys.start} was trained on pseudo post-edits from {stored['model']} at "
                    f"{stored['url']}. To send your sources there, name both in qe.pseudo_pe."
                )
            engine = self.graph.outside(kind, own, own.search)
        elif kind != "data":
            told = OutsideEngine(prefix=stored.get("prefix", ""), languages=stored.get("languages"))
            search = Search(**stored["search"])
            engine = Translating(kind, part(stored["folder"]), search, stored.get("seed"), told)
        return self.name(engine, kind)

    def unsupplied(self, split: str) -> UserError:
        return UserError(
            f"Pseudo post-edits come from the data, but the set `{split}` in "
            f"{self.graph.supply.qe().folder} has none. Add them, from the training set's engine; "
            "or set qe.pseudo_pe.engine, which then makes them for every set."
        )
