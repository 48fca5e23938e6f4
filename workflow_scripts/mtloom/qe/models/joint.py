"""The joint model: XLM-R reads a row's texts as one sequence.

It judges each piece of the translation, and its score is their mean plus a sentence term.
"""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from mtloom.progress import log
from mtloom.qe.models.estimator import LabelScale, exact_linear
from mtloom.qe.models.predictor import infer_in_batches, masked_mean, presence
from mtloom.qe.models.xlmr import Xlmr
from mtloom.qe.word_labels import bad_characters, by_piece
from mtloom.text.spacing import unspace_chinese
from mtloom.training.batches import Ragged
from mtloom.training.device import Device

# The label of a piece that has none.
UNKNOWN = -1
NEVER = -30.0  # a logit


@dataclass(frozen=True)
class JointTexts:
    """Rows as `<s> source </s></s> translation </s>`, with any pseudo post-edit between the two."""

    ids: Ragged
    starts: np.ndarray
    """Where each row's translation begins."""
    spans: list[list[tuple[int, int]]]
    """The characters of each of its pieces, not counting spaces."""
    edits: Ragged
    """For each piece, the share of it that the pseudo post-edit changes."""

    @classmethod
    def of(
        cls,
        encoder: Xlmr,
        sources: list[str],
        translations: list[str],
        pseudo_pe: list[str] | None = None,
    ) -> Self:
        translations = list(map(unspace_chinese, translations))
        given = [sources] if pseudo_pe is None else [sources, pseudo_pe]
        contexts = [encoder.tokenize("src", list(map(unspace_chinese, x))) for x in given]
        encodings = encoder.tokenizer.encode_batch(translations)
        rows, starts, spans, cut = [], [], [], 0
        room = encoder.max_length - 2 - 2 * len(contexts)
        for text, encoding, *before in zip(translations, encodings, *contexts, strict=True):
            begin, *pieces, end = encoding.ids
            context = sum(len(ids) - 2 for ids in before)
            cut += context + len(pieces) > room
            # It is sure of its share of the room, so the other texts never crowd it out.
            pieces = pieces[: max(room // (len(before) + 1), room - context)]
            kept = min(1, (room - len(pieces)) / max(1, context))
            row = [begin]
            for _, *ids, _ in before:
                row += [*ids[: int(kept * len(ids))], end, end]
            starts.append(len(row))
            rows.append([*row, *pieces, end])
            places = [0, *accumulate(not character.isspace() for character in text)]
            spans.append([(places[a], places[b]) for a, b in encoding.offsets[1 : len(pieces) + 1]])
        if cut:
            log.warning("%d rows are cut to %d pieces.", cut, encoder.max_length)
        ids = Ragged.of(rows)
        joined = cls(ids, np.array(starts), spans, ids)
        edited = map(bad_characters, translations, pseudo_pe, strict=True) if pseudo_pe else []
        return replace(joined, edits=joined.of_pieces(list(edited), fill=0))

    def of_pieces(self, characters: list[np.ndarray | None], fill: float) -> Ragged:
        """Values of each translation's characters as those of its pieces, laid out like `ids`."""
        values = np.full(len(self.ids.values), fill, dtype=np.float32)
        for row, own in enumerate(characters):
            if own is not None and len(own):
                first = self.ids.starts[row] + self.starts[row]
                values[first : first + len(self.spans[row])] = by_piece(self.spans[row], own)
        return replace(self.ids, values=values)


class Verdicts(NamedTuple):
    scores: Tensor
    """On the labels' scale."""
    gross: np.ndarray
    doubts: list[np.ndarray]
    """Each translation piece's probability of being BAD."""


class Joint(nn.Module):
    line: Tensor
    by_edits: Tensor
    cut: Tensor

    def __init__(self, predictor: Xlmr) -> None:
        super().__init__()
        self.predictor = predictor
        self.word, self.edit, self.sentence, self.gross = (
            nn.Linear(predictor.width, 1) for _ in range(4)
        )
        for layer in (self.word, self.edit, self.sentence, self.gross):
            nn.init.zeros_(layer.weight)
            nn.init.constant_(layer.bias, NEVER if layer is self.gross else 0)
        # What a score gets for its share of BAD pieces, for its log length, and to begin with.
        self.register_buffer("line", torch.zeros(3))
        self.register_buffer("by_edits", torch.zeros(()))
        self.register_buffer("cut", torch.tensor(0.5))
        self.labels = LabelScale()

    @property
    def knows_words(self) -> bool:
        return bool(self.line[0].abs() > 1e-6)

    def forward(
        self, inputs: Tensor, lengths: Tensor, starts: Tensor, edits: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Standardised scores [B], logits of a gross error [B], and logits of BAD [B, T]."""
        positions = inputs.size(1)
        present = presence(lengths, positions)
        translation = presence(lengths - 1, positions) & ~presence(starts, positions)
        states = self.predictor(inputs[None], present[None])[0]
        logits = exact_linear(self.word, states) + edits * exact_linear(self.edit, states)
        bad_share, edit_share = masked_mean(
            torch.stack([logits.sigmoid(), edits], -1), translation
        ).T
        whole = masked_mean(states, present)
        by_share, by_length, constant = self.line
        scores = by_share * bad_share + self.by_edits * edit_share + by_length * lengths.log()
        scores = scores + constant + exact_linear(self.sentence, whole)
        return scores, exact_linear(self.gross, whole), logits

    @torch.no_grad()
    def judge(self, inputs: Ragged, starts: np.ndarray, edits: Ragged, device: Device) -> Verdicts:
        found = Verdicts(
            torch.empty(len(starts)), np.empty(len(starts)), [np.empty(0)] * len(starts)
        )

        def run(rows: np.ndarray, padded: Tensor, lengths: Tensor) -> None:
            more = starts[rows], edits.take(rows).padded(padded.size(2))
            scores, gross, logits = self(
                padded[0], lengths[0], *(torch.from_numpy(x).to(device.place) for x in more)
            )
            found.scores[rows] = self.labels.restore(scores).cpu()
            found.gross[rows] = gross.sigmoid().cpu().numpy()
            for row, probabilities in zip(rows, logits.sigmoid().cpu().numpy(), strict=True):
                found.doubts[row] = probabilities[starts[row] : inputs.lengths[row] - 1]

        infer_in_batches(run, [inputs], device, "predictor")
        return found
