"""The QE rows of one language pair: their predictors, features, folds and runs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mtloom.errors import UserError
from mtloom.recipes.book import Declared, RecipeError
from mtloom.recipes.choices import Choices
from mtloom.recipes.nmt_graph import NmtGraph
from mtloom.recipes.nmt_nodes import Members
from mtloom.recipes.nodes import Given, PairGraph, Registry
from mtloom.recipes.paths import ADAPTED, ENCODER, QE_RUN, REVIEW, run_name
from mtloom.recipes.qe_designs import designs_of, usual_training
from mtloom.recipes.qe_engines import Engines
from mtloom.recipes.qe_nodes import (
    Adaptation,
    Base,
    Declaration,
    Design,
    Encoder,
    Features,
    Folds,
    Pool,
    QeRow,
    Run,
)
from mtloom.recipes.supply import Lack, Supply, split_of
from mtloom.settings.qe import BASES, EstimatorSettings, QeTraining
from mtloom.settings.root import Settings


class QeGraph(PairGraph[QeRow]):
    def __init__(
        self,
        declared: Declared[Any, Any],
        settings: Settings,
        supply: Supply,
        nmt: Callable[[], NmtGraph],
        encoders: Registry[Encoder],
    ) -> None:
        super().__init__(declared, settings, supply)
        self.qe, self.nmt, self.encoders = settings.qe, nmt, encoders
        self.adaptations: Registry[Adaptation] = Registry()
        self.engines = Engines(self)
        self.features: Registry[Features] = Registry()
        self.folds: Registry[Folds] = Registry()
        self.augmented: dict[str, str] = {}
        """For each corpus, the split whose sources it has."""
        self.runs: dict[str, Run] = {}
        """By path."""
        self.translation_rows: dict[str, str] = {}
        """For each row that uses one."""

    def marks_words(self, name: str) -> bool:
        sets, runs = self.supply.qe(), self.row(name).runs
        taggers = [
            run for run in (runs[0] if runs else ()) if not run.estimator and run.word_weight
        ]
        return any(sets.has(run.pool[0], column) for run in taggers for column in ("pe", "tags"))

    def reviews(self, name: str) -> list[str]:
        """Of the pseudo post-edits that a row trains on."""
        row = self.row(name)
        return (
            [self.at(REVIEW, split=row.runs[0][0].pool[0], engine=row.engine)] if row.engine else []
        )

    def _build(self, row: Declaration) -> QeRow:
        keys, sets = row.keys, self.supply.qe()
        if keys.predictions:
            files = self.supply.predictions(keys.predictions, sets)
            return QeRow(definition=row, splits=list(files), predictions=files)
        built = self._continued(row) if keys.start else self._afresh(row)
        self.runs |= {self.at(QE_RUN, **x.wildcards): x for runs in built.runs for x in runs}
        return built if keys.beside is None else self._beside(built)

    def _afresh(self, row: Declaration) -> QeRow:
        keys, pool, designs = row.keys, self._pool(row), designs_of(self.settings, row)
        bases = [self._base(row, design, pool) for design in designs]
        engine = self.engines.chosen(row, lambda: self._translation_model(row)[0])
        count = self.qe.folds if keys.bag else None
        folds = self.folds.name(
            Folds(pool, count), f"{_label(pool)}.{'bagged' if count else 'single'}"
        )
        runs = [
            [
                self._run(row, run, base, pool, engine, folds, fold, repeat, design)
                for design, base in zip(designs, bases, strict=True)
                for fold in range(count or 1)
                for repeat in range(self.qe.best.seeds if design.kind == "joint" else self.qe.seeds)
            ]
            for run in range(1, (keys.seeds or 1) + 1)
        ]
        return QeRow(
            definition=row,
            splits=self.supply.qe().scored,
            seeds=len(runs),
            runs=runs,
            engine=engine,
            own_share=max(design.share for design in designs),
            folds=folds,
            bagged=keys.bag,
        )

    def _beside(self, built: QeRow) -> QeRow:
        """With those of its `beside` rows that the data allows."""
        row = built.definition
        if any(run.estimator for run in built.runs[0]) or "dev" not in built.splits:
            raise row.refuse("only the joint model, scored on dev, takes `beside`.")
        names = [name for name in row.keys.beside if name in self.declared.rows]
        others = [
            self.row(x)
            for x in names
            if built.own_share < 1 and not isinstance(self.problem(x), Lack)
        ]
        for other in others:
            if not other.runs or "dev" not in other.splits or not other.runs[0][0].estimator:
                name = other.definition.name
                raise row.refuse(f"beside: `{name}` is not one of the paper's kind, scored on dev.")
        if len(engines := {x.engine for x in (built, *others)} - {None}) > 1:
            if not built.engine:
                raise row.refuse("beside: these rows have different pseudo-PE engines.")
            others = [other for other in others if other.engine in (None, built.engine)]
        return replace(built, beside=others, engine=built.engine or next(iter(engines), None))

    def _continued(self, row: Declaration) -> QeRow:
        """Each of an earlier model's own members goes on training, with that model's engine."""
        pool = self._pool(row)
        earlier = self.row(row.parents[0]) if row.parents else self._given(row)
        if not earlier.runs:
            raise row.refuse(f"`{row.keys.start}` has no model to start from.")
        folds = self.folds.name(Folds(pool, None), f"{_label(pool)}.single")
        if earlier.bagged and earlier.folds:
            folds = self.folds.name(Folds(pool, None, earlier.folds), f"{row.name}.continued")
        runs: list[list[Run]] = []
        for run in range(1, (row.keys.seeds or earlier.seeds) + 1):
            runs.append([])
            for number, old in enumerate(earlier.runs[(run - 1) % earlier.seeds]):
                new = self._run(row, run, old.base, pool, old.engine, folds, old.fold, number)
                if not new.training.updates:
                    raise row.refuse("a row `from` a model needs `training` with updates.")
                new = replace(new, estimator=old.estimator, word_weight=old.word_weight)
                parent, member = (old, 0) if row.parents else (old.parent, old.parent_member)
                runs[-1].append(replace(new, parent=parent, parent_member=member))
        own = replace(earlier, definition=row, seeds=len(runs), runs=runs, folds=folds)
        if "beside" not in row.keys.model_fields_set and earlier.beside:
            return own
        beside = None if "beside" in row.keys.model_fields_set else earlier.beside
        return replace(own, beside=beside, engine=runs[0][0].engine)

    def _given(self, row: Declaration) -> QeRow:
        """A user's model folder, as if it were a row."""
        folder, manifest = self.supply.model(row.place, row.keys.start or "", "estimation")
        if (pair := (manifest["src"], manifest["tgt"])) != (self.src, self.tgt):
            raise Lack(f"a model of this pair: {folder} is for {'-'.join(pair)}")

        def part(name: str) -> str:
            return self.take(row.name, Given(folder, "estimation", name))

        members, runs = list(enumerate(manifest["members"])), []
        # Of a `best` folder, only the joint model is its own.
        members = [x for x in members if x[1]["predictor"] == "joint"] or members
        stored = manifest["pseudo_pe"]
        for number, spec in members:
            kind, is_joint = spec["predictor"], spec["predictor"] == "joint"
            base = Base(
                kind, part(f"predictors/{spec.get('base', BASES[kind])}"), spec["frozen_layers"]
            )
            engine = (
                self.engines.stored(row, stored, part) if "pseudo_pe" in spec["columns"] else None
            )
            sizes = self.qe.estimator.model_copy(update={"hidden": spec["hidden"]})
            runs.append(
                Run(
                    system="",
                    fold=spec["fold"],
                    repeat=0,
                    base=base,
                    pool=(),
                    features=[],
                    folds="",
                    estimator=None if is_joint else sizes,
                    word_weight=self.qe.best.word_weight,
                    training=usual_training(self.qe, kind),
                    seed=0,
                    engine=engine,
                    parent=part(""),
                    parent_member=number,
                )
            )
        # Which dev rows the members of a bagged folder have trained on is unknown.
        bagged = any(run.fold for run in runs)
        if not (splits := self.supply.qe().scored[bagged:]):
            raise Lack(f"a labelled test set, since {folder} may have trained on dev")
        is_chosen = manifest.get("stack") and not bagged
        return QeRow(definition=row, splits=splits, runs=[runs], beside=[] if is_chosen else None)

    def _run(
        self,
        row: Declaration,
        run: int,
        base: Base,
        pool: Pool,
        engine: str | None,
        folds: str,
        fold: int,
        repeat: int,
        design: Design | None = None,
    ) -> Run:
        """Without a `design`, it goes on from an earlier member."""
        choices, kind = Choices(self.settings, "qe", row.place), base.kind
        training = choices.group(
            "training", row.keys.training, usual_training(self.qe, kind), QeTraining
        )
        estimator = None
        if design and kind != "joint":
            sizes = self.qe.estimator.model_copy(
                update=design.model_dump(include={"hidden", "dropout"})
            )
            estimator = choices.group("estimator", row.keys.estimator, sizes, EstimatorSettings)
        if design and not (training.updates or (estimator and estimator.training.updates)):
            raise row.refuse("none of its stages has any updates.")
        if kind != "joint" and any(self.declared.corpora[name].spoil for name in pool[2:]):
            raise row.refuse("data: only the joint model learns from spoilt rows.")
        features = []
        for texts in [engine] if kind == "joint" else dict.fromkeys([None, engine]):
            name = f"{kind}.{_label(pool)}.{'pseudo_pe' if texts else 'given'}"
            features.append(
                self.features.name(
                    Features(base, pool, texts, bool(design) or kind == "joint"), name
                )
            )
        # The recipes' rows share their seeds, so that they differ only in what they compare.
        label = f"{kind} {fold} {repeat}" + f" {row.name}" * row.is_own
        return Run(
            system=run_name(row.name, run),
            fold=fold,
            repeat=repeat,
            base=base,
            pool=pool,
            features=features,
            folds=folds,
            estimator=estimator,
            word_weight=design.word_weight if design else 0,
            training=training,
            seed=self.seed(run_name(label, run)),
            average=row.keys.average_best,
            engine=engine,
        )

    def _base(self, row: Declaration, design: Design, pool: Pool) -> Base:
        if design.kind == "encdec":
            model = self._translation_model(row)[1].models[0]
            return Base("encdec", model.path, None, model)
        frozen, layers = design.frozen_layers, design.layers
        if layers and (frozen or 0) > layers:
            group = "best" if design.kind == "joint" else "xlmr"
            raise row.refuse(f"qe.{group}.frozen_layers is {frozen}; qe.xlmr.layers is {layers}.")
        encoder = Encoder(design.encoder, layers)
        path = self.at(ENCODER, encoder=self.encoders.name(encoder, "encoder"))
        if not (design.adaptation and design.adaptation.updates):
            return Base(design.kind, path, frozen, None, encoder)
        # The joint model starts from the encoder as it is adapted for the paper's rows.
        held = self.qe.xlmr.frozen_layers if design.kind == "joint" else frozen
        adaptation = Adaptation(path, held, design.adaptation, pool[0])
        path = self.at(ADAPTED, adapted=self.adaptations.name(adaptation, "adapted"))
        return Base(design.kind, path, frozen, adaptation, encoder)

    def _translation_model(self, row: Declaration) -> tuple[str, Members]:
        name, nmt = row.keys.translation_model or self.qe.translation_model, self.nmt()
        if name not in nmt.declared.rows:
            raise Lack(f"the translation row `{name}`")
        found, self.translation_rows[row.name] = nmt.row(name), name
        if not found.runs or found.runs[0].models[0].reverse:
            raise row.refuse(
                f"translation_model: `{name}` is no {self.src}-{self.tgt} model of ours."
            )
        return found.folders[0], found.runs[0]

    def _pool(self, row: Declaration) -> Pool:
        sets, corpora = self.supply.qe(), self.declared.corpora
        more = [name for name in dict.fromkeys(row.keys.data) if name in corpora]
        if not (real := [name for name in row.keys.data if name not in corpora]):
            raise RecipeError(f"{row.place}.data: add `real`, or a training set, beside {more[0]}.")
        for name in more:
            split = self.augmented[name] = split_of(
                list(corpora[name].augment or corpora[name].spoil), sets
            )
            if corpora[name].augment and not (sets.other_engines(split) and sets.has(split, "pe")):
                raise Lack(
                    "post-edits and further engines' translations of the training sources",
                    f"Augmentation needs post-edits and further engines' translations: add "
                    f"{sets.folder}/train.pe and train.mt.ENGINE, or the columns pe and mt.ENGINE.",
                )
        return split_of(real, sets), "dev", *more

    def problem(self, name: str) -> UserError | None:
        """A set that lacks the data's own pseudo post-edits is a fault, and drops no row."""
        if (problem := super().problem(name)) or not (engine := self.row(name).engine):
            return problem
        sets, pool = self.supply.qe(), self.row(name).runs[0][0].pool
        splits = (pool[0], *sets.splits) if self.engines[engine].engine == "data" else ()
        return next(
            (self.engines.unsupplied(x) for x in splits if not sets.has(x, "pseudo_pe")), None
        )


def _label(pool: Pool) -> str:
    return "+".join(["real" if pool[0] == "train" else "sets", *pool[2:]])
