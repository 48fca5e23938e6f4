"""The training pairs that a model folder keeps, and finding those that are like a new sentence.

Two sources are as similar as the Dice coefficient of their n-grams. An n-gram is 8 bytes, which is
about as telling in any script.
"""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save

from mtloom.text.bpe import CONTINUES
from mtloom.text.vocabulary import EOS, PAD, Vocabulary
from mtloom.training.batches import Ragged, spread_over

FILE = "training-pairs.safetensors"
MOST_MATCHES, LEAST_SIMILARITY = 5, 0.2
MOST_PAIRS, MOST_PIECES = 500_000, 128
# An n-gram in more sources than this is ignored, which bounds the work for one sentence.
MOST_SOURCES_PER_NGRAM = 1000
SENTENCES_AT_ONCE = 500
BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


class Matches(NamedTuple):
    pieces: np.ndarray
    """[sentences, pieces]: EOS, and then the translation of each match with its own EOS."""
    pulls: np.ndarray
    """For each piece, how far the similarity of its match is above the least."""


class KeptPairs:
    def __init__(self, sources: Ragged, targets: Ragged, vocabulary: Vocabulary) -> None:
        """`vocabulary` is the sources'."""
        self.sources, self.targets, self.vocabulary = sources, targets, vocabulary

    @classmethod
    def choose(cls, sources: Ragged, targets: Ragged, vocabulary: Vocabulary) -> Self:
        """All but the empty and the long ones. Of too many, an even share."""
        lengths = np.stack([sources.lengths, targets.lengths])
        rows = np.flatnonzero((lengths.min(0) > 0) & (lengths.max(0) <= MOST_PIECES))
        rows = rows[spread_over(len(rows), MOST_PAIRS)]
        kept_sources, kept_targets = (
            Ragged.end_to_end(side.flat().astype(np.int32), side.lengths.astype(np.int32))
            for side in (sources.take(rows), targets.take(rows))
        )
        return cls(kept_sources, kept_targets, vocabulary)

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> Self:
        stored = load_file(folder / FILE)
        sources, targets = (
            Ragged.end_to_end(stored[side], stored[f"{side} lengths"])
            for side in ("source", "target")
        )
        return cls(sources, targets, vocabulary)

    def save(self, folder: Path) -> None:
        arrays: dict[str, np.ndarray] = {}
        for name, side in (("source", self.sources), ("target", self.targets)):
            arrays |= {name: side.values, f"{name} lengths": side.lengths}
        (folder / FILE).write_bytes(save(arrays))

    def matches(self, sources: Ragged) -> Matches:
        count = len(sources.lengths)
        pieces, pulls = [[EOS] for _ in range(count)], [[0.0] for _ in range(count)]
        for first in range(0, count, SENTENCES_AT_ONCE):
            rows = np.arange(first, min(count, first + SENTENCES_AT_ONCE))
            for row, pair, similarity in zip(*self._nearest(sources.take(rows)), strict=True):
                translation = [*self.targets[pair].tolist(), EOS]
                pieces[first + row] += translation
                pulls[first + row] += [similarity - LEAST_SIMILARITY] * len(translation)
        ragged = Ragged.of(pieces)
        width, flat = ragged.lengths.max(), np.concatenate(pulls, dtype=np.float32)
        return Matches(
            ragged.padded(width, PAD), Ragged.end_to_end(flat, ragged.lengths).padded(width)
        )

    def _nearest(self, sources: Ragged) -> list[list[Any]]:
        """Of each match: its place in `sources`, its pair, and their similarity. The best first."""
        index, sizes, is_telling = self._index
        ngrams = self._ngrams(sources)
        shared = (ngrams @ index).tocoo()
        similarity = 2 * shared.data / ((ngrams @ is_telling)[shared.row] + sizes[shared.col])
        near = similarity > LEAST_SIMILARITY
        rows, pairs, similarity = shared.row[near], shared.col[near], similarity[near]
        order = np.lexsort((pairs, -similarity, rows))
        ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
        return [x[order[ranks < MOST_MATCHES]].tolist() for x in (rows, pairs, similarity)]

    @cached_property
    def _index(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """The matrix [n-grams, pairs], each pair's count in it, and which n-grams it keeps."""
        from scipy import sparse

        rows = np.arange(len(self.sources.lengths))
        parts = np.array_split(rows, 1 + len(rows) // 20_000)
        ngrams = sparse.vstack([self._ngrams(self.sources.take(x)) for x in parts], "csr")
        is_telling = np.bincount(ngrams.indices, minlength=1 << BITS) <= MOST_SOURCES_PER_NGRAM
        ngrams.data *= is_telling[ngrams.indices]
        ngrams.eliminate_zeros()
        return ngrams.T.tocsr(), np.diff(ngrams.indptr), is_telling.astype(np.int32)

    def _ngrams(self, sentences: Ragged) -> Any:
        """A sparse matrix [sentences, hashed n-grams] of ones."""
        from scipy import sparse

        spellings = self._spellings
        texts = [b"".join([spellings[x] for x in ids.tolist()]) for ids in sentences]
        # With these ends, an n-gram holds nothing of the next sentence, and a short one has some.
        text = b"".join(b"\0 " + each + b"\0" * 7 for each in texts) + bytes(7)
        windows = np.ndarray(len(text) - 7, "<u8", text, strides=1)
        ends = np.cumsum([len(each) + 9 for each in texts], dtype=np.int64)
        (places,) = np.nonzero(windows & 0xC0 != 0x80)  # where characters begin
        rows = np.searchsorted(ends, places, side="right")
        inside = places < np.maximum(ends - 13, np.r_[0, ends[:-1]] + 1)[rows]
        hashes = (windows[places[inside]] * _MIXER >> np.uint64(64 - BITS)).astype(np.int32)
        entries = np.ones(len(hashes), np.int32), (rows[inside].astype(np.int32), hashes)
        return sparse.csr_array(entries, (len(texts), 1 << BITS)).sign()

    @cached_property
    def _spellings(self) -> list[bytes]:
        """Where BPE has cut a word makes no difference."""
        return [f"{x} ".replace(f"{CONTINUES} ", "").encode() for x in self.vocabulary.symbols]
