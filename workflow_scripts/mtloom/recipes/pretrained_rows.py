"""Rows whose model is not ours: a service, or a transformers model as it is or fine-tuned."""

import re
from dataclasses import replace
from pathlib import Path

from mtloom.model_folder import MANIFEST, TRANSFORMERS
from mtloom.recipes.choices import Choices
from mtloom.recipes.nmt_corpora import Corpora, require_plain_beam
from mtloom.recipes.nmt_nodes import Declaration, NmtRow, Tuned
from mtloom.recipes.nodes import PairGraph, Translating
from mtloom.recipes.paths import TUNED, run_name
from mtloom.recipes.supply import Lack, find
from mtloom.settings.engines import OutsideEngine
from mtloom.settings.nmt import NmtTraining, Search

_HUB_NAME = re.compile(r"(\w[\w.-]*)/[\w.-]+")


class PretrainedRows:
    def __init__(self, graph: PairGraph[NmtRow], corpora: Corpora) -> None:
        self.graph, self.corpora = graph, corpora
        self.tuned: dict[str, Tuned] = {}

    def build(self, row: Declaration) -> NmtRow | None:
        """None for a row of our own models."""
        if not (start := self._start(row)):
            return None
        assert start.outside
        choices = Choices(self.graph.settings, "nmt", row.place)
        searches = choices.alternatives("search", row.keys.search, start.searches, Search)
        require_plain_beam(row.place, searches, row.keys.judge)
        engine = start.outside
        engine = replace(engine, search=searches[0]) if engine.search else engine
        built = replace(start, definition=row, searches=searches, outside=engine)
        return self._fine_tuned(built, engine, choices) if row.verb == "from" else built

    def _start(self, row: Declaration) -> NmtRow | None:
        """The model that a row is or starts from, as if that were a row."""
        graph, keys, reverse = self.graph, row.keys, None
        if row.parents:
            parent = graph.row(row.parents[0])
            return parent if parent.outside and row.verb in ("from", "search") else None
        if not (name := keys.start or keys.model):
            return None
        told: OutsideEngine = keys.model_copy(update={"model": name})
        engine, search = keys.engine, graph.settings.nmt.search
        if engine == "nmt":
            engine = TRANSFORMERS
            if not (keys.start and self._is_pretrained(graph.supply.fill(name))):
                folder, stored = graph.supply.model(row.place, name, "translation")
                if stored.get("engine") != TRANSFORMERS:
                    return None
                if {stored["src"], stored["tgt"]} != {graph.src, graph.tgt}:
                    pair = f"{stored['src']}-{stored['tgt']}"
                    raise Lack(f"a model of this pair: {folder} translates {pair}")
                told = OutsideEngine(model=name, **stored["told"])
                search, reverse = Search(**stored["search"]), stored["src"] != graph.src
        return NmtRow(
            definition=row,
            splits=graph.supply.parallel().scored,
            searches=[search],
            outside=graph.outside(engine, told, search),
            reverse=reverse,
        )

    def _is_pretrained(self, name: str) -> bool:
        """`models/january` is no hub name if there is a folder `models`."""

        def here(path: str) -> Path:
            return find(path, self.graph.supply.started_in)

        if here(name).is_dir():
            return (here(name) / "config.json").exists() and not (here(name) / MANIFEST).exists()
        owner = _HUB_NAME.fullmatch(name)
        return bool(owner and not here(owner[1]).is_dir())

    def _fine_tuned(self, start: NmtRow, engine: Translating, choices: Choices) -> NmtRow:
        graph, row, nmt = self.graph, start.definition, self.graph.settings.nmt
        keys, given = row.keys, row.keys.model_fields_set
        if not (engine.model and engine.outside):
            raise row.refuse(f"`{keys.start}` is a service, which cannot be fine-tuned.")
        for key in ("architecture", "keep_last"):
            if getattr(keys, key):
                raise row.refuse(f"a row from a pretrained model takes no `{key}`.")
        told = engine.outside.model_copy(
            update={key: getattr(keys, key) for key in given & {"prefix", "languages"}}
        )
        reverse = keys.reverse if "reverse" in given else bool(start.reverse)
        runs = []
        for run in range(1, (keys.seeds or start.seeds) + 1):
            name = run_name(row.name, run)
            self.tuned[name] = Tuned(
                path=graph.at(TUNED, name=name),
                parent=start.tuned[(run - 1) % start.seeds] if start.tuned else engine.model,
                told=told,
                reverse=reverse,
                name=name,
                row=row.name,
                training=choices.group("training", keys.training, nmt.pretrained, NmtTraining),
                corpora=self.corpora.of(row),
                upsample=keys.upsample if "upsample" in given else nmt.upsample,
                seed=graph.seed(name),
            )
            runs.append(self.tuned[name])
        return replace(
            start,
            seeds=len(runs),
            tuned=runs,
            folders=[run.path for run in runs],
            outside=replace(engine, model=runs[0].path, outside=told),
            reverse=reverse,
        )
