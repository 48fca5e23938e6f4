"""From a model folder's members to one score for each row, and the step that predicts a set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtloom.errors import UserError
from mtloom.files import read_json, read_records, write_lines
from mtloom.formats.predictions import read_scores
from mtloom.job import Job
from mtloom.model_folder import read_manifest
from mtloom.qe.columns import read_columns
from mtloom.qe.committee import Committee
from mtloom.qe.guard import Guard
from mtloom.qe.long_rows import Texts
from mtloom.qe.models.estimator import LabelScale
from mtloom.qe.stacking import OWN_PART, Stack
from mtloom.qe.surface import OWN, surface_features
from mtloom.qe.word_labels import tags_of
from mtloom.settings.training import Precision
from mtloom.training.device import Device, job_device

Features = Mapping[str, Sequence[float]]
LEARNT_FINDING = "unrelated or incomplete"


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    members: np.ndarray
    """[members, rows]"""
    doubts: list[np.ndarray]
    problems: list[str | None]
    """Each row's gross error."""
    unguarded: np.ndarray
    """The scores before gross errors moved them."""


class Scorer:
    def __init__(self, folder: Path, device: Device) -> None:
        self.folder, self.manifest = folder, read_manifest(folder, "estimation")
        members = self.manifest["members"]
        self.committee = Committee(folder, members, device)
        self.guard = Guard.load(folder) or self._guard_of_format_1()
        self.is_stacked = bool(self.manifest.get("stack"))
        self.parts = np.array([member.get("part", OWN_PART) for member in members])
        self.stack = (
            Stack(**self.manifest["stack"]) if self.is_stacked else Stack(0, {OWN_PART: 1}, {})
        )
        # Format 1 mixes the joint members with the others in a fixed share.
        is_joint = [member["predictor"] == "joint" for member in members]
        if (share := self.manifest.get("joint_share")) and not all(is_joint):
            self.parts = np.where(is_joint, OWN_PART, "others")
            self.stack = Stack(0, {OWN_PART: share, "others": 1 - share}, {})
        taggers = self.committee.taggers
        self.cut = float(np.mean([x.cut.item() for x in taggers])) if taggers else None
        """Words that are doubted more are BAD. None if the model marks no words."""
        self.features = [x.removeprefix(OWN) for x in self.stack.features if x.startswith(OWN)]

    def score(
        self,
        texts: Texts,
        features: Features,
        guarded: bool,
        folds: list[int] | None = None,
        instead: np.ndarray | None = None,
    ) -> Scored:
        """Given dev rows' `folds`, a row is scored only by the members that held it out.

        `instead` are scores that take the place of the members' sum.
        """
        if missing := [OWN + name for name in self.features if name not in features]:
            raise UserError(
                f"{self.folder} was chosen with the column {missing[0]}. Add it to the rows."
            )
        judged = self.committee.judge(texts)
        scores = instead
        if scores is None:
            counted = np.ones_like(judged.scores, dtype=bool)
            if folds is not None:
                counted = np.equal.outer([spec.fold for spec in self.committee.specs], folds)
            masks = {name: counted & (self.parts == name)[:, None] for name in self.stack.parts}
            parts = {name: judged.scores.mean(0, where=mask) for name, mask in masks.items()}
            scores = self.stack.score(
                parts, surface_features(texts, features) if self.stack.features else {}
            )
        problems: list[str | None] = [None] * len(scores)
        if self.is_stacked:
            low, high = sorted((self.guard.best, self.guard.worst))
            scores = scores.clip(low, high)
        unguarded = scores.copy()
        if guarded:
            problems = self._guard(texts, scores, judged.gross)
        return Scored(scores, judged.scores, judged.doubts, problems, unguarded)

    def shares(self) -> np.ndarray:
        """Each member's part of the models' weight [members, 1]."""
        sizes = (self.parts[:, None] == self.parts).sum(0)
        weights = np.array([self.stack.parts.get(part, 0) for part in self.parts]) / sizes
        return (weights / weights.sum() if weights.any() else 1 / sizes / len(set(self.parts)))[
            :, None
        ]

    def _guard(self, texts: Texts, scores: np.ndarray, gross: np.ndarray) -> list[str | None]:
        """Moves the scores of rows with a gross error to the bad end, and names each error."""
        guard, problems = self.guard, []
        worse, better = (max, min) if guard.worst >= guard.best else (min, max)
        for row, pair in enumerate(zip(texts["src"], texts["mt"], strict=True)):
            problem: str | None = guard.finding(*pair)
            is_suspect = gross[row] > 0.5 and guard.is_usual_size(pair[0])
            if problem == "rightly copied":
                # Copied words and ASCII marks count against other rows, and must not against these.
                scores[row] = better(scores[row], guard.good) if self.is_stacked else scores[row]
                problem = None
            elif problem := problem or (LEARNT_FINDING if is_suspect else None):
                # Any other finding may be wrong, and a wrong one should not stand far out.
                scores[row] = guard.worst if problem == "empty" else worse(scores[row], guard.bad)
            problems.append(problem)
        return problems

    def _guard_of_format_1(self) -> Guard:
        """All that it knows is the labels' scale. HTER aside, the further end is the bad one."""
        modules = self.committee.members[0].modules()
        mean, spread, low, high = next(
            x for x in modules if isinstance(x, LabelScale)
        ).statistics.tolist()
        low_is_good = (low == 0 and high <= 1) or high - mean >= mean - low
        ends = (low, high) if low_is_good else (high, low)
        return Guard.of_scale(self.manifest["tgt"], mean, spread, *ends)


def predict(
    *,
    model: Path,
    rows: Path,
    pseudo_pe: list[Path],
    plan: Path | None = None,
    cross_validated: Path | None = None,
    precision: Precision,
    predictions: Path,
    tags: Path,
    problems: Path,
    job: Job,
) -> None:
    """On dev, a bagged row has its `plan`, and a row that was chosen there its `cross_validated`.

    The paper's models are left as published: only a row with a joint model is guarded.
    """
    scorer, records = Scorer(model, job_device(job, precision)), read_records(rows)
    texts = read_columns([rows], pseudo_pe)
    scored = scorer.score(
        texts,
        {name: [record["features"][name] for record in records] for name in scorer.features},
        guarded=True,
        folds=read_json(plan)["dev_folds"] if plan else None,
        instead=np.array(read_scores(cross_validated)) if cross_validated else None,
    )
    scores = scored.scores if scorer.committee.joint else scored.unguarded
    write_lines(predictions, (f"{score:.6f}" for score in scores))
    write_lines(problems, (problem or "" for problem in scored.problems))
    cut = 1 if scorer.cut is None else scorer.cut
    marked = zip(texts["mt"], scored.doubts, strict=True)
    write_lines(tags, (" ".join(tags_of(text, doubts, cut)) for text, doubts in marked))
