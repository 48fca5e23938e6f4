"""The inputs and settings of the translation rules, from the graph."""

from collections import Counter
from dataclasses import replace
from typing import Any

from mtloom.formats.submission import fit_description
from mtloom.recipes.book import REAL
from mtloom.recipes.graph import Graph
from mtloom.recipes.nmt_graph import NmtGraph, model_stem
from mtloom.recipes.nmt_nodes import Averaged, Learner, Pairing, Trained, Tuned, WithPairs
from mtloom.recipes.nodes import Translating
from mtloom.recipes.paths import (
    CHECKPOINTS,
    CHOSEN,
    ENCODED,
    NMT_ROW,
    TEXT_SET,
    TEXT_SIDE,
    TRIAL,
    at,
)
from mtloom.recipes.vocabularies import SIDES
from mtloom.workflow.data import Data
from mtloom.workflow.jobs import RUN_SUFFIX, Jobs, node, one_of, row_and_run
from mtloom.workflow.refusal import refusing
from mtloom.workflow.steps import Wildcards, entries
from mtloom.workflow.text_jobs import codec_path, language


class NmtJobs(Jobs):
    def __init__(self, graph: Graph, data: Data) -> None:
        super().__init__("nmt", graph, data)
        self.uses_fairseq = self.settings.nmt.engine == "fairseq"

    def pair(self, w: Wildcards) -> NmtGraph:
        return self.graph.nmt(w.src, w.tgt)

    # Constraints, by which each file has one rule.

    def models(self, verb: str) -> str:
        rows = (row.name for row in self.declared.rows.values() if row.verb == verb)
        return one_of(map(model_stem, rows), rf"(?:-\d+)?{RUN_SUFFIX}(?:\.last)?")

    def rows_by(self, *engines: str) -> str:
        rows = self.declared.rows.values()
        chosen = (x for x in rows if x.keys.engine in engines and x.verb != "predictions")
        return one_of((row.name for row in chosen), RUN_SUFFIX)

    # Training.

    def trained(self, w: Wildcards) -> Trained:
        model = node(self.pair(w).models, w.name)
        assert isinstance(model, Trained)
        return model

    def training_step(self, w: Wildcards) -> str:
        return "nmt.fairseq.trainer:train" if self.uses_fairseq else "nmt.train:train"

    def training_inputs(self, w: Wildcards) -> dict[str, str]:
        model, inputs = self.trained(w), {}
        for role, side in _sides(model).items():
            codec = {"side": side, "vocabulary": model.vocabularies[side]}
            inputs[f"{role}_codec"] = codec_path(self.pair(w), side, model.vocabularies[side])
            inputs[f"dev_{role}"] = at(ENCODED, w, text="dev", **codec)
            for key, corpus in _keyed(model).items():
                inputs[f"{role}s/{key}"] = at(ENCODED, w, text=corpus.texts[side], **codec)
        if model.parent:
            inputs["parent"] = model.parent.path
            if self.uses_fairseq and isinstance(model.parent, Trained):
                inputs["parent_checkpoints"] = at(CHECKPOINTS, w, name=model.parent.name)
        return inputs

    def training_settings(self, w: Wildcards) -> dict[str, Any]:
        model = self.trained(w)
        member = model.parent.member if model.parent else 0
        own = {"architecture": model.architecture, "keep_last": model.keep_last}
        return _learning(model) | own | ({"parent_member": member} if member else {})

    def checkpoints(self, w: Wildcards) -> list[str]:
        model = node(self.pair(w).models, w.name)
        assert isinstance(model, Averaged)
        return [at(CHECKPOINTS, w, name=model.of.name)]

    def pairs_inputs(self, w: Wildcards) -> dict[str, str]:
        kept = node(self.pair(w).with_pairs, w.name)
        return {"plain": kept.plain} | {
            role: at(ENCODED, w, text=REAL, side=side, vocabulary=kept.vocabularies[side])
            for role, side in _sides(kept).items()
        }

    # Fine-tuning a pretrained model.

    def tuned(self, w: Wildcards) -> Tuned:
        return node(self.pair(w).pretrained.tuned, w.name)

    def tuning_inputs(self, w: Wildcards) -> dict[str, str]:
        model = self.tuned(w)
        inputs = {"parent": model.parent.path if isinstance(model.parent, Tuned) else model.parent}
        for role, side in _sides(model).items():
            inputs[f"dev_{role}"] = at(TEXT_SET + "/{side}.txt", w, split="dev", side=side)
            for key, corpus in _keyed(model).items():
                inputs[f"{role}s/{key}"] = at(TEXT_SIDE, w, text=corpus.texts[side], side=side)
        return inputs

    def tuning_settings(self, w: Wildcards) -> dict[str, Any]:
        model = self.tuned(w)
        src, tgt = (language(w, side) for side in _sides(model).values())
        told = model.told.model_dump(include={"prefix", "languages"})
        return _learning(model) | {"src": src, "tgt": tgt} | told

    # Rows.

    def assembling_step(self, w: Wildcards) -> str:
        return "engines.tuned_folder:assemble" if self.row(w).outside else "nmt.combine:assemble"

    def assembling_inputs(self, w: Wildcards) -> dict[str, Any]:
        row = self.row(w)
        if row.outside:
            return {"weights": self._run_folder(w) if row.folders else row.outside.model}
        members = {"members": [self._run_folder(w)]}
        return members if row.search else members | {"chosen": at(CHOSEN, w)}

    def assembling_settings(self, w: Wildcards) -> dict[str, Any]:
        if (row := self.row(w)).outside:
            return self.engine_settings(w, row.outside)
        return {"search": row.search, "seed": self.settings.seed}

    def row_engine(self, w: Wildcards) -> Translating:
        """Where a row has a model folder, that is what its scores are of."""
        row, model = self.row(w), at(f"results/models/{NMT_ROW}", w)
        if not row.outside:
            return Translating("nmt", model, row.search, self.settings.seed, judge=row.judge)
        has_folder = row.definition.keys.engine == "nmt"
        return replace(row.outside, model=model) if has_folder else row.outside

    def trial_engine(self, w: Wildcards) -> Translating:
        search, judge = self.row(w).searches[int(w.trial)], self.row(w).judge
        return Translating("nmt", self._run_folder(w), search, self.settings.seed, judge=judge)

    def trials(self, w: Wildcards) -> list[str]:
        return [at(TRIAL, w, trial=number) for number in range(len(self.row(w).searches))]

    def _run_folder(self, w: Wildcards) -> str:
        row = self.row(w)
        return str((row.searched or row.folders)[row_and_run(w.system)[1] - 1])

    def scoring_inputs(self, w: Wildcards) -> dict[str, Any]:
        predictions = self.predictions(w)
        references = {x: at(TEXT_SET + "/references.jsonl", w, split=x) for x in predictions}
        return entries(predictions=predictions, references=references)

    def row_extras(self, w: Wildcards) -> list[str]:
        """Every test set's submission, and so the predictions of blind ones."""
        tests = [] if self.row(w).predictions else self.data.parallel(w.src, w.tgt).splits[1:]
        return [at(f"results/submissions/{NMT_ROW}.{{split}}.xml", w, split=s) for s in tests]

    def description(self, w: Wildcards) -> str:
        """Refuses, before any job starts, what a submission cannot say of its maker."""
        submission = self.settings.submission
        with refusing():
            fit_description(submission.site, submission.description)
        return submission.description

    def source_xml(self, w: Wildcards) -> list[str]:
        found = self.data.parallel(w.src, w.tgt).source_xml(w.split)
        return [str(found)] if found else []


def _sides(model: Learner | WithPairs) -> dict[str, str]:
    """The side of the pair that is the model's source, and the one that is its target."""
    return dict(zip(SIDES, SIDES[::-1] if model.reverse else SIDES, strict=True))


def _keyed(model: Learner) -> dict[str, Pairing]:
    """Its corpora by role: `real`, `back`, and `back.2` for the second of its kind."""
    seen, corpora = Counter[str](), {}
    for corpus in model.corpora:
        seen[role := model.role(corpus)] += 1
        corpora[f"{role}.{seen[role]}".removesuffix(".1")] = corpus
    return corpora


def _learning(model: Learner) -> dict[str, Any]:
    upsample = model.upsample if "back" in _keyed(model) else None
    return {"training": model.training, "upsample": upsample, "seed": model.seed}
