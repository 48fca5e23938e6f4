"""Our own models on plain sentences: text to pieces, a search, and pieces to text."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mtloom.files import chunks
from mtloom.lines.line_engine import Lists
from mtloom.nmt.chunks import decode_chunk, encode_chunk
from mtloom.settings.nmt import Search
from mtloom.text.codec import PRETOKENIZED, Codec
from mtloom.text.normalize import normalize
from mtloom.training.batches import Ragged
from mtloom.workers import map_in_order

if TYPE_CHECKING:
    from mtloom.nmt.exported.runner import ExportedRunner
    from mtloom.nmt.torch_runner import TorchRunner

CHUNKS_WORTH_WORKERS = 4
CHUNKS_AT_ONCE = 4  # A waiting line takes about 1.5 kB.


class Piecewise:
    def __init__(self, runner: TorchRunner | ExportedRunner) -> None:
        self.runner, folder = runner, runner.folder
        self.source, self.target = Codec.of(folder.source), Codec.of(folder.target)
        self.src, self.tgt = self.source.lang, self.target.lang
        self.search, self.seed = folder.search, folder.seed
        self.is_raw = PRETOKENIZED not in (self.source.unit, self.target.unit)

    @property
    def lines_at_once(self) -> int:
        return CHUNKS_AT_ONCE * self.runner.chunk_size

    def propose(
        self, sentences: Sequence[str], search: Search, seed: int, count: int, workers: int
    ) -> Iterator[Lists]:
        texts = list(chunks(sorted(sentences, key=len, reverse=True), self.runner.chunk_size))
        if len(texts) < CHUNKS_WORTH_WORKERS:
            workers = 0
        encode = partial(encode_chunk, self.source, self.runner.folder.max_length, seed)
        found = (
            (self.runner.search(chunk.parts, chunk.streams, search, count), chunk.counts)
            for chunk in map_in_order(encode, texts, workers)
        )
        decoded = map_in_order(partial(decode_chunk, self.target, count), found, workers)
        for text, hypotheses in zip(texts, decoded, strict=True):
            yield dict(zip(text, hypotheses, strict=True))

    def score(
        self, sources: Sequence[str], translations: Sequence[str], search: Search
    ) -> list[tuple[float, int]]:
        """Each translation's log probability and its pieces, both with its end."""
        targets = Ragged.of(self.target.encode(translations))
        pieces = Ragged.of(self.source.encode(sources))
        totals = self.runner.log_probabilities(pieces, targets, search)
        return list(zip(totals.tolist(), (targets.lengths + 1).tolist(), strict=True))

    def reads(self, word: str) -> bool:
        return self._spells(self.source, word)

    def writes(self, word: str) -> bool:
        return self._spells(self.target, word)

    def _spells(self, side: Codec, word: str) -> bool:
        """Whether a side's vocabulary has the pieces of a word of the source."""
        seen = normalize(word, self.source.lang, self.source.normalizing)
        return not any(map(side.unknown_pieces, seen.split()))
