"""The translation rows of one direction: the models that each trains, and what those read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from mtloom.errors import UserError
from mtloom.recipes.book import Book
from mtloom.recipes.choices import Choices, listed
from mtloom.recipes.judges import Judges
from mtloom.recipes.nmt_corpora import Corpora, texts_behind
from mtloom.recipes.nmt_nodes import (
    Averaged,
    Declaration,
    Members,
    Model,
    NmtRow,
    Pairing,
    Trained,
    WithPairs,
)
from mtloom.recipes.nodes import Given, PairGraph, Registry
from mtloom.recipes.paths import ENSEMBLE, NMT_MODEL, WITH_PAIRS, run_name
from mtloom.recipes.pretrained_rows import PretrainedRows
from mtloom.recipes.schema import PRETRAINED_KEYS
from mtloom.recipes.supply import Lack, Supply
from mtloom.recipes.vocabularies import SIDES, Names, Vocabularies, units_of
from mtloom.settings.nmt import Architecture, NmtTraining, Search
from mtloom.settings.root import Settings
from mtloom.text.languages import find_language
from mtloom.text.piece_table import PieceTable

_DROPOUTS = {"dropout", "attention_dropout", "input_dropout"}


def model_stem(row: str) -> str:
    """What the names of a row's models begin with. `bt-2` is the second member of `bt`."""
    return f"{row}.row" if re.search(r"-\d+$", row) else row


class NmtGraph(PairGraph[NmtRow]):
    def __init__(self, book: Book, settings: Settings, supply: Supply) -> None:
        super().__init__(book.nmt, settings, supply)
        self.nmt = self.settings.nmt
        self.languages = dict(zip(SIDES, (self.src, self.tgt), strict=True))
        self.vocabularies = Vocabularies()
        self.models: dict[str, Trained | Averaged] = {}
        self.ensembles: Registry[list[str]] = Registry()
        self.with_pairs: Registry[WithPairs] = Registry()
        self.judges = Judges(self, book.qe.rows)
        self.corpora = Corpora(self, self.vocabularies, self.judges, self.folder)
        self.pretrained = PretrainedRows(self, self.corpora)

    def scored_rows(self) -> list[str]:
        return [name for name in super().scored_rows() if not self._is_reverse(name)]

    def baseline(self, name: str) -> str | None:
        """Of several, the first that has the row's own architecture."""

        def sizes(row: str) -> list[Architecture]:
            runs = [] if self.problem(row) else self.row(row).runs
            return [run.models[0].architecture for run in runs[:1]]

        named = self.declared.baselines(self.declared.rows[name])
        return next(
            (row for row in named if sizes(row) == sizes(name)), named[0] if named else None
        )

    def folder(self, row: str, models: list[Model], searches: Sequence[Search] = ()) -> str:
        """One model folder with all of `models`, and with what `searches` need."""
        paths = list(dict.fromkeys(model.path for model in models))
        path = self.at(ENSEMBLE, name=self.ensembles.name(paths, row)) if paths[1:] else paths[0]
        if not any(search.match_weight for search in searches):
            return path
        kept = WithPairs(path, models[0].vocabularies, models[0].reverse)
        return self.at(WITH_PAIRS, name=self.with_pairs.name(kept, row))

    def _build(self, row: Declaration) -> NmtRow:
        keys, sets = row.keys, self.supply.parallel()
        if keys.predictions:
            files = self.supply.predictions(keys.predictions, sets)
            return NmtRow(definition=row, splits=list(files), predictions=files)
        if outside := self.pretrained.build(row):
            return outside
        parents = [self._with_models(row, name) for name in row.parents]
        usual = parents[0].searches if parents else [self.nmt.search]
        has_own_pairs = False
        if not parents and (folder := keys.start or keys.model):
            stored = self.supply.model(row.place, folder, "translation")[1]
            usual = [Search(**stored["search"])] if "search" in stored else usual
            has_own_pairs = row.verb == "model" and "pairs" in stored
        seeds = keys.seeds or (parents[0].seeds if parents and row.verb != "ensemble" else 1)
        seeds = parents[0].seeds if row.verb == "search" else seeds
        runs = [self._members(row, run) for run in range(1, seeds + 1)]
        searches = self._choices(row).alternatives("search", keys.search, usual, Search)
        folders, searched = (
            [self.folder(run_name(row.name, n), x.scored, own) for n, x in enumerate(runs, 1)]
            for own in ([], [] if has_own_pairs else searches)
        )
        return NmtRow(
            definition=row,
            splits=sets.scored,
            seeds=seeds,
            runs=runs,
            folders=folders,
            searched=searched,
            searches=searches,
            judge=self.judges.folder(row.place, row.name, keys.judge),
            reverse=runs[0].models[0].reverse,
        )

    def _members(self, row: Declaration, run: int) -> Members:
        """Any run of a row can be made, also one beyond its own `seeds`."""
        if row.verb == "train":
            return self._afresh(row, run)
        if row.verb == "ensemble":
            return self._ensemble(row, run)
        if not row.parents:
            members = self._given(row)
        elif row.verb == "from":
            earlier = self.row(row.parents[0]).runs
            members = earlier[(run - 1) % len(earlier)]
        else:
            members = self._members(self.declared.rows[row.parents[0]], run)
        if row.verb in ("search", "model"):
            return members
        names = _names(row, len(members.models), members.numbered, run)
        if row.verb == "average":
            models = [self._averaged(row, *x) for x in zip(names, members.models, strict=True)]
            return replace(members, models=models)
        return replace(members, models=self._fine_tuned(row, names, members.models))

    def _afresh(self, row: Declaration, run: int) -> Members:
        keys, corpora = row.keys, self.corpora.of(row)
        sizes = self._choices(row).groups(
            "architecture", keys.architecture, "transformer", Architecture
        )
        units = units_of(self, row)
        members = list(product(listed(sizes), listed(units)))
        numbered = isinstance(sizes, list) or isinstance(units, list)
        merges = keys.merges if "merges" in keys.model_fields_set else self.settings.text.merges
        models = []
        for name, (architecture, own) in zip(
            _names(row, len(members), numbered, run), members, strict=True
        ):
            joint = architecture.shared_embeddings
            names = self.vocabularies.learnt(row.name, own, texts_behind(corpora), merges, joint)
            models.append(self._trained(row, name, architecture, names, corpora, None))
        return Members(models, numbered)

    def _fine_tuned(self, row: Declaration, names: list[str], parents: list[Model]) -> list[Model]:
        corpora, choices, models = self.corpora.of(row), self._choices(row), []
        for key in sorted(key for key in PRETRAINED_KEYS if getattr(row.keys, key)):
            if key != "reverse" or not parents[0].reverse:
                raise row.refuse(f"a row from one of our own models takes no `{key}`.")
        before = [parent.architecture for parent in parents]
        sizes = listed(choices.groups("architecture", row.keys.architecture, before, Architecture))
        if [_shape(x) for x in sizes] != [_shape(x) for x in before]:
            raise row.refuse(
                f"it has the architecture of `{row.keys.start}`. Only dropout can change."
            )
        for name, parent, architecture in zip(names, parents, sizes, strict=True):
            joint = architecture.shared_embeddings
            own = self.vocabularies.extended(
                row.name, parent.vocabularies, texts_behind(corpora), joint
            )
            is_plain = isinstance(parent, Trained) and own == parent.vocabularies
            if self.nmt.engine == "fairseq" and not is_plain:
                raise row.refuse(
                    "fairseq fine-tunes only a row that it trained, on text that its vocabularies "
                    "cover. Use `nmt.engine: mtloom`."
                )
            models.append(self._trained(row, name, architecture, own, corpora, parent))
        return models

    def _trained(
        self,
        row: Declaration,
        name: str,
        architecture: Architecture,
        vocabularies: Names,
        corpora: list[Pairing],
        parent: Model | None,
    ) -> Model:
        keys, choices = row.keys, self._choices(row)
        keep_last = keys.keep_last
        if isinstance(keep_last, str):
            keep_last = choices.setting("keep_last", keep_last)
        if not isinstance(keep_last, int):
            raise row.refuse("keep_last: give a number of checkpoints.")
        usual = self.nmt.ft if parent else self.nmt.training
        self.models[name] = Trained(
            path=self.at(NMT_MODEL, name=name),
            architecture=architecture,
            vocabularies=vocabularies,
            reverse=parent.reverse if parent else keys.reverse,
            name=name,
            row=row.name,
            training=choices.group("training", keys.training, usual, NmtTraining),
            corpora=corpora,
            upsample=keys.upsample if "upsample" in keys.model_fields_set else self.nmt.upsample,
            keep_last=keep_last,
            seed=self.seed(name),
            parent=parent,
        )
        return self.models[name]

    def _averaged(self, row: Declaration, name: str, of: Model) -> Model:
        if not isinstance(of, Trained):
            raise row.refuse(f"`{row.parents[0]}` is not trained here, so has no checkpoints.")
        if not of.keep_last:
            # The same training again, since a row that is added never changes another.
            twin = f"{of.name}.last"
            path, keep_last = self.at(NMT_MODEL, name=twin), self.nmt.average_last
            of = self.models[twin] = replace(of, name=twin, path=path, keep_last=keep_last)
        self.models[name] = Averaged(
            path=self.at(NMT_MODEL, name=name),
            architecture=of.architecture,
            vocabularies=of.vocabularies,
            reverse=of.reverse,
            of=of,
        )
        return self.models[name]

    def _ensemble(self, row: Declaration, run: int) -> Members:
        """Of all runs of its rows; or, if it has `seeds` itself, of one run of each."""
        models: list[tuple[str, Model]] = []
        for name in row.parents:
            is_repeated = (row.keys.seeds or 1) > 1 or run > 1
            own = self.declared.rows[name]
            runs = [self._members(own, run)] if is_repeated else self.row(name).runs
            models += ((name, model) for members in runs for model in members.models)
        first_row, first = models[0]
        for name, model in models:
            if (model.vocabularies, model.reverse) != (first.vocabularies, first.reverse):
                both = (
                    f"the members of `{name}`"
                    if name == first_row
                    else f"`{first_row}` and `{name}`"
                )
                raise row.refuse(
                    f"{both} have different vocabularies for {self.src}-"
                    f"{self.tgt}, so they cannot decode together. Train both on the same data "
                    "with the same units, or start one from the other."
                )
        return Members([model for _, model in models], numbered=True, together=True)

    def _given(self, row: Declaration) -> Members:
        folder, manifest = self.supply.model(
            row.place, row.keys.start or row.keys.model or "", "translation"
        )
        stored = (PieceTable.load(folder / side).lang for side in SIDES)
        found = tuple(known.code if (known := find_language(x)) else x for x in stored)
        if sorted(found) != sorted((self.src, self.tgt)):
            raise Lack(f"a model of this pair: {folder} translates {'-'.join(found)}")
        reverse, names = found[0] != self.src, {}
        for side, part in zip(SIDES, SIDES[::-1] if reverse else SIDES, strict=True):
            path = self.take(row.name, Given(folder, "translation", part))
            names[side] = self.vocabularies.inherited(row.name, side, folder / part, path)
        path = self.take(row.name, Given(folder, "translation"))
        models = [
            Model(
                path=path,
                architecture=Architecture(**x),
                vocabularies=names,
                reverse=reverse,
                member=n,
            )
            for n, x in enumerate(manifest["members"])
        ]
        return Members(models, numbered=len(models) > 1, together=True)

    def _with_models(self, row: Declaration, name: str) -> NmtRow:
        if not (found := self.row(name)).runs:
            raise row.refuse(f"`{name}` is no model of ours, so nothing can be made from it.")
        return found

    def _is_reverse(self, name: str) -> bool:
        with suppress(UserError):
            return bool(self.row(name).reverse)
        return bool(self.declared.rows[name].keys.reverse)

    def _choices(self, row: Declaration) -> Choices:
        return Choices(self.settings, "nmt", row.place)


def _names(row: Declaration, members: int, numbered: bool, run: int) -> list[str]:
    numbers = [f"-{number}" for number in range(1, members + 1)] if numbered else [""]
    return [run_name(model_stem(row.name) + number, run) for number in numbers]


def _shape(sizes: Architecture) -> dict[str, Any]:
    return sizes.model_dump(exclude=_DROPOUTS)
