"""What the graphs of both tasks are made of."""

from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any

from mtloom.errors import UserError
from mtloom.hashing import hash_text
from mtloom.model_folder import Kind
from mtloom.recipes.book import Declared, Definition
from mtloom.recipes.paths import FETCHED, GIVEN, at
from mtloom.recipes.supply import Lack, Supply
from mtloom.settings.engines import OutsideEngine
from mtloom.settings.nmt import Search
from mtloom.settings.root import Settings


class Registry[Node](dict[str, Node]):
    """Equal work has one name, which the first row to need it gives. Later rows change none."""

    def name(self, node: Node, wanted: str) -> str:
        if known := [name for name, other in self.items() if other == node]:
            return known[0]
        name = next(
            x for x in chain([wanted], (f"{wanted}~{n}" for n in count(2))) if x not in self
        )
        self[name] = node
        return name


@dataclass(frozen=True)
class Given:
    """A model folder of the user's, or a folder inside it."""

    folder: Path
    kind: Kind
    part: str = ""


@dataclass(frozen=True)
class Translating:
    """An engine as a row, a corpus or a pseudo post-edit uses it."""

    engine: str
    """`nmt`, `transformers` or `http`; or `data`, for pseudo post-edits that the sets hold."""
    model: str | None = None
    """Its folder in work/."""
    search: Search | None = None
    seed: int | None = None
    outside: OutsideEngine | None = None
    judge: str | None = None
    """The folder of a QE model, which chooses among the hypotheses."""


@dataclass(frozen=True, kw_only=True)
class Row:
    definition: Definition[Any]
    splits: list[str]
    """Those that it is scored on."""
    predictions: dict[str, Path] = field(default_factory=dict)
    """Another system's, by split."""
    seeds: int = 1


class PairGraph[Built: Row]:
    """One task's rows for one language pair, each made when it is first asked for."""

    def __init__(self, declared: Declared[Any, Any], settings: Settings, supply: Supply) -> None:
        self.declared, self.settings, self.supply = declared, settings, supply
        self.task, self.src, self.tgt = declared.task, supply.src, supply.tgt
        self.given: Registry[Given] = Registry()
        self.fetched: Registry[str] = Registry()
        self._rows: dict[str, Built | UserError] = {}

    def row(self, name: str) -> Built:
        if name not in self._rows:
            definition = self.declared.rows[name]
            try:
                if (pairs := definition.keys.pairs) and f"{self.src}-{self.tgt}" not in pairs:
                    raise Lack(f"the pair {' or '.join(pairs)}")
                self._rows[name] = self._build(definition)
            except UserError as error:
                self._rows[name] = error
        if isinstance(found := self._rows[name], UserError):
            raise found
        return found

    def problem(self, name: str) -> UserError | None:
        """Why a row cannot be built."""
        try:
            self.row(name)
        except UserError as error:
            return error
        return None

    def build_all(self) -> None:
        """In the order of the recipes, so that every process gives the same names."""
        for name in self.declared.rows:
            self.problem(name)

    def scored_rows(self) -> list[str]:
        """The rows that can be targets, whether or not the data allows them."""
        return [name for name, row in self.declared.rows.items() if row.keys.table != "never"]

    def scored_sets(self) -> list[str]:
        return (self.supply.qe() if self.task == "qe" else self.supply.parallel()).scored

    def baseline(self, name: str) -> str | None:
        return next(iter(self.declared.baselines(self.declared.rows[name])), None)

    def at(self, pattern: str, **values: object) -> str:
        return at(pattern, {"task": self.task, "src": self.src, "tgt": self.tgt}, **values)

    def seed(self, label: str) -> int:
        """Behind a training's randomness. `label` names its row, member and run."""
        return hash_text(label, self.settings.seed) % 2**32

    def take(self, row: str, given: Given) -> str:
        """The path of a user's model in work/."""
        name = ".".join(filter(None, [row, *given.part.split("/")]))
        return self.at(GIVEN, name=self.given.name(given, name))

    def outside(self, engine: str, keys: OutsideEngine, search: Search) -> Translating:
        """A transformers model or a service."""
        values = {name: getattr(keys, name) for name in OutsideEngine.model_fields}
        model = values["model"] = self.supply.fill(keys.model or "")
        if engine == "http":
            return Translating(engine, outside=OutsideEngine(**values))
        folder = self.at(FETCHED, fetched=self.fetched.name(model, "engine"))
        return Translating(engine, folder, search, outside=OutsideEngine(**values))

    def _build(self, definition: Definition[Any]) -> Built:
        raise NotImplementedError
