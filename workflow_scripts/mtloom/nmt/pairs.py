"""Sentence pairs as the model reads them: memory-mapped, batched by length, and padded."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mtloom.errors import UserError
from mtloom.progress import log
from mtloom.text.encoded import Sentences
from mtloom.text.vocabulary import EOS, PAD
from mtloom.training.batches import Ragged, bucket, padded_length, token_batches


@dataclass(frozen=True)
class Corpus:
    source: Ragged
    target: Ragged
    tag: int | None = None
    """A piece put before each source, to mark it as synthetic."""
    repeats: int = 1

    @staticmethod
    def side(folder: Path) -> Ragged:
        sentences = Sentences.load(folder)
        return Ragged(np.asarray(sentences.ids), sentences.offsets[:-1], sentences.lengths)


class Pairs:
    """Corpora end to end. A pair is known by its number."""

    def __init__(self, name: str, corpora: list[Corpus], max_length: int) -> None:
        self.corpora = corpora
        self.firsts = np.cumsum([0, *(len(c.source.lengths) for c in corpora)])
        # Lengths count EOS and the tag.
        self.source_lengths = _joined([c.source.lengths + 1 + (c.tag is not None) for c in corpora])
        self.target_lengths = _joined([c.target.lengths + 1 for c in corpora])
        usable = _joined([_usable(corpus, max_length) for corpus in corpora])
        if not usable.any():
            raise UserError(
                f"No {name} pair has 1 to {max_length} pieces a side. Raise max_length."
            )
        if not usable.all():
            log.info(
                "%d %s pairs are empty or past max_length: left out.", (usable == 0).sum(), name
            )
        repeats = np.repeat([corpus.repeats for corpus in corpora], np.diff(self.firsts))
        self.examples = np.repeat(np.arange(len(usable), dtype=np.int32), usable * repeats)

    def batches(self, tokens: int, random: np.random.Generator) -> list[np.ndarray]:
        examples = random.permutation(self.examples)
        source, target = (bucket(x[examples]) for x in (self.source_lengths, self.target_lengths))
        longer = np.maximum(source, target)
        order = np.lexsort((source - target, -longer))
        batches = token_batches(examples[order], longer[order], tokens)
        return [batches[number] for number in random.permutation(len(batches))]

    def collate(self, examples: np.ndarray, tokens: int | None) -> tuple[Tensor, Tensor]:
        """Sources and targets, both ending with EOS. With `tokens`, in their bucket's shape."""
        widths = [
            padded_length(lengths[examples], fixed_shapes=tokens is not None)
            for lengths in (self.source_lengths, self.target_lengths)
        ]
        rows = max(len(examples), (tokens or 0) // max(widths))
        source, target = (np.full((rows, width), PAD, dtype=np.int64) for width in widths)
        source[:, 0] = EOS  # a spare row needs something to attend to, and has no target
        corpus_numbers = np.searchsorted(self.firsts, examples, side="right") - 1
        for number, corpus in enumerate(self.corpora):
            (places,) = np.nonzero(corpus_numbers == number)
            chosen = examples[places] - self.firsts[number]
            start = 0
            if corpus.tag is not None:
                source[places, 0], start = corpus.tag, 1
            source[places, start:] = with_eos(corpus.source.take(chosen), widths[0] - start)
            target[places] = with_eos(corpus.target.take(chosen), widths[1])
        return torch.from_numpy(source), torch.from_numpy(target)


def with_eos(sentences: Ragged, length: int) -> np.ndarray:
    padded = sentences.padded(length, PAD)
    padded[np.arange(len(padded)), sentences.lengths] = EOS
    return padded


def _usable(corpus: Corpus, max_length: int) -> np.ndarray:
    source, target = corpus.source.lengths, corpus.target.lengths
    return (np.minimum(source, target) > 0) & (np.maximum(source, target) <= max_length)


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(arrays).astype(np.int32)
