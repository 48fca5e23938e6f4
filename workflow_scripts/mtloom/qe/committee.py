"""The members of one model folder, and what each says of some rows."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from mtloom.errors import UserError
from mtloom.progress import log, progress
from mtloom.qe.long_rows import Texts, in_parts
from mtloom.qe.members import MemberSpec
from mtloom.qe.models.joint import Joint, JointTexts
from mtloom.qe.models.kinds import open_predictor
from mtloom.qe.models.pooled import PredictorEstimator
from mtloom.qe.models.predictor import Predictor
from mtloom.qe.models.xlmr import Xlmr
from mtloom.settings.qe import BASES
from mtloom.text.spacing import unspace_chinese
from mtloom.training.device import Device
from mtloom.training.weights import load_weights, place_model, require_finite, skip_initialisation

CHUNK_ROWS = 2048
# The marks around and between the texts of one sequence.
MARKS = 6


@dataclass(frozen=True)
class Judgement:
    scores: np.ndarray
    """[members, rows]"""
    gross: np.ndarray
    """[rows] the probability of a gross error; 0 if that was not learnt."""
    doubts: list[np.ndarray]
    """For each row, the probability of BAD of each character but spaces; 0 if not learnt."""


class Committee:
    """Members with one predictor share its frozen weights, and what those compute."""

    def __init__(self, folder: Path, members: list[dict[str, Any]], device: Device) -> None:
        self.folder, self.device = folder, device
        self.specs = [
            MemberSpec(**{x.name: each[x.name] for x in fields(MemberSpec)}) for each in members
        ]
        self.groups: dict[tuple[Any, ...], dict[int, Any]] = {}
        bases: dict[tuple[Any, ...], Predictor] = {}
        for number, spec in enumerate(self.specs):
            base = folder / "predictors" / members[number].get("base", BASES[spec.predictor])
            key = spec.predictor, base, spec.frozen_layers
            with skip_initialisation():
                bases[key] = bases.get(key) or open_predictor(*key)
                self.groups.setdefault(key, {})[number] = self._member(bases[key], spec, number)
        self.members = [x for group in self.groups.values() for x in group.values()]
        self.joint: list[Joint] = [x for x in self.members if isinstance(x, Joint)]
        self.taggers = [member for member in self.joint if member.knows_words]

    def judge(self, texts: Texts) -> Judgement:
        """Rows with the columns `src`, `mt` and perhaps `pseudo_pe`. Long ones go in parts."""
        count, (parts, owners) = len(texts["src"]), in_parts(texts, self._too_long)
        if cut := int((np.bincount(owners, minlength=count) > 1).sum()):
            log.info("%d rows are past the model's length, and are scored in parts.", cut)
        scores, gross = np.empty((len(self.specs), len(owners))), np.zeros(len(owners))
        doubts = [np.zeros(len("".join(text.split()))) for text in parts["mt"]]
        with progress(None, "estimating", "scores", scores.size) as bar:
            for start in range(0, len(owners), CHUNK_ROWS):
                rows = slice(start, start + CHUNK_ROWS)
                chunk = {name: column[rows] for name, column in parts.items()}
                for (kind, *_), group in self.groups.items():
                    found = self._pooled_scores(group, chunk)
                    if kind == "joint":
                        found = self._joint_scores(group, chunk, gross[rows], doubts[rows])
                    for number, own in found:
                        scores[number, rows] = own
                        bar.update(len(own))
        if not np.isfinite(scores).all():
            raise UserError(f"The model {self.folder} gives scores that are not numbers.")
        if not cut:
            return Judgement(scores, gross, doubts)
        sizes = np.array(
            [len(a) + len(b) + 1 for a, b in zip(parts["src"], parts["mt"], strict=True)]
        )
        firsts = np.searchsorted(owners, range(count))
        means = np.add.reduceat(np.vstack([scores, gross]) * sizes, firsts, 1)
        means /= np.add.reduceat(sizes, firsts)
        ends = [*firsts[1:], len(owners)]
        joined = [np.concatenate(doubts[a:b]) for a, b in zip(firsts, ends, strict=True)]
        return Judgement(means[:-1], means[-1], joined)

    def _too_long(self, texts: Texts) -> list[bool]:
        """No text has more pieces than two for each character, so most rows need no tokenising."""
        flags = np.zeros(len(texts["src"]), dtype=bool)
        characters = np.sum([list(map(len, column)) for column in texts.values()], axis=0)
        for (kind, *_), group in self.groups.items():
            predictor = next(iter(group.values())).predictor
            (rows,) = np.nonzero(2 * characters + MARKS > predictor.max_length)
            sizes = []
            for name in {name for number in group for name in self.specs[number].columns}:
                ids = predictor.tokenize(name, [unspace_chinese(texts[name][row]) for row in rows])
                sizes.append(list(map(len, ids)))
            lengths = np.sum(sizes, axis=0) if kind == "joint" else np.max(sizes, axis=0)
            flags[rows] |= lengths > predictor.max_length
        return list(flags)

    def _pooled_scores(
        self, group: dict[int, PredictorEstimator], texts: Texts
    ) -> Iterator[tuple[int, np.ndarray]]:
        predictor = next(iter(group.values())).predictor
        names = dict.fromkeys(name for number in group for name in self.specs[number].columns)
        inputs = {name: predictor.inputs(name, texts[name], self.device) for name in names}
        for number, member in group.items():
            columns = [inputs[name] for name in self.specs[number].columns]
            yield number, member.score(columns, self.device).numpy()

    def _joint_scores(
        self, group: dict[int, Joint], texts: Texts, gross: np.ndarray, doubts: list[np.ndarray]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Also adds each member's part to the means `gross` and `doubts`."""
        first, encoder = next((number, member.predictor) for number, member in group.items())
        joined = JointTexts.of(encoder, *(texts[name] for name in self.specs[first].columns))
        states = encoder.run_frozen(joined.ids, self.device, np.empty)
        for number, member in group.items():
            verdicts = member.judge(states, joined.starts, joined.edits, self.device)
            gross += verdicts.gross / len(self.joint)
            for row, spans in enumerate(joined.spans if member.knows_words else ()):
                own = np.zeros_like(doubts[row])
                for (start, end), doubt in zip(spans, verdicts.doubts[row], strict=True):
                    own[start:end] = doubt
                doubts[row] += own / len(self.taggers)
            yield number, verdicts.scores.numpy()

    def _member(self, base: Predictor, spec: MemberSpec, number: int) -> Joint | PredictorEstimator:
        weights = load_weights(self.folder / f"member-{number + 1}.safetensors")
        require_finite(weights.values(), self.folder)
        # The copy has modules of its own around the same tensors, and then gets its trained ones.
        own = copy.deepcopy(base, {id(p): p for p in base.parameters()})
        member: Joint | PredictorEstimator
        if spec.predictor == "joint":
            assert isinstance(own, Xlmr)
            member = Joint(own)
        else:
            member = PredictorEstimator(own, len(spec.columns), spec.hidden)
        member.load_state_dict(weights, strict=False, assign=True)
        place_model(member, self.device)
        return member.eval()
