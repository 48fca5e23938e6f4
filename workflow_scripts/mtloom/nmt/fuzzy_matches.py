"""The training pairs that a model keeps, so that it can read the translation of a similar source.

This is the neural fuzzy repair of Bulté and Tezcan (2019). Two sources are as similar as the Dice
coefficient of their n-grams. An n-gram is 8 bytes, which is about as telling in any script.
"""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save

from mtloom.text.bpe import CONTINUES
from mtloom.text.vocabulary import Vocabulary
from mtloom.training.batches import Ragged, spread_over

FILE = "fuzzy-matches.safetensors"
LEAST_SIMILARITY = 0.25
MOST_PAIRS, MOST_PIECES = 500_000, 128
# An n-gram in more sources than this is ignored, which bounds the work for one sentence.
MOST_SOURCES_PER_NGRAM = 1000
SENTENCES_AT_ONCE = 1000
BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


class FuzzyMatches:
    def __init__(self, sources: Ragged, targets: Ragged, vocabulary: Vocabulary) -> None:
        """`vocabulary` is the sources'."""
        self.sources, self.targets, self.vocabulary = sources, targets, vocabulary

    @classmethod
    def gather(cls, corpora: Iterable[tuple[Ragged, Ragged]], vocabulary: Vocabulary) -> Self:
        """Each source once, with its first translation. Of too many, an even share."""
        pairs: dict[bytes, np.ndarray] = {}
        for sources, targets in corpora:
            lengths = np.stack([sources.lengths, targets.lengths])
            rows = np.flatnonzero((lengths.min(0) > 0) & (lengths.max(0) <= MOST_PIECES))
            for row in rows[spread_over(len(rows), MOST_PAIRS)]:
                pairs.setdefault(sources[row].astype(np.int32).tobytes(), targets[row])
        distinct = list(pairs)
        kept = [distinct[row] for row in spread_over(len(distinct), MOST_PAIRS)]
        sides = [np.frombuffer(x, np.int32) for x in kept], [pairs[x] for x in kept]
        return cls(_joined(sides[0]), _joined(sides[1]), vocabulary)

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

    def find(self, sources: Ragged, in_training: bool = False) -> Ragged:
        """For each source, the translation of the most similar one; empty if none is similar.

        In training, a source must not find itself. A huge corpus then gets only some matches.
        """
        count = len(sources.lengths)
        starts, lengths = np.zeros(count, np.int64), np.zeros(count, np.int32)
        wanted = spread_over(count, MOST_PAIRS) if in_training else np.arange(count)
        for first in range(0, len(wanted), SENTENCES_AT_ONCE):
            rows = wanted[first : first + SENTENCES_AT_ONCE]
            found, nearest = self._nearest(sources.take(rows), in_training)
            starts[rows[found]] = self.targets.starts[nearest]
            lengths[rows[found]] = self.targets.lengths[nearest]
        return Ragged(self.targets.values, starts, lengths)

    def _nearest(self, sources: Ragged, others_only: bool) -> tuple[np.ndarray, np.ndarray]:
        """Those of `sources` that have a match, and the pairs that they match."""
        index, sizes, is_telling = self._index
        ngrams = self._ngrams(sources)
        shared = (ngrams @ index).tocoo()
        similarity = 2 * shared.data / ((ngrams @ is_telling)[shared.row] + sizes[shared.col])
        allowed = (similarity >= LEAST_SIMILARITY) & ~((similarity == 1) & others_only)
        rows, pairs = shared.row[allowed], shared.col[allowed]
        order = np.lexsort((pairs, -similarity[allowed], rows))
        found, firsts = np.unique(rows[order], return_index=True)
        return found, pairs[order[firsts]]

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


def _joined(sentences: list[np.ndarray]) -> Ragged:
    values = np.concatenate([np.empty(0, np.int32), *sentences], dtype=np.int32)
    return Ragged.end_to_end(values, np.array(list(map(len, sentences)), np.int32))
