"""Raw text in, ordinary text out, with one model or an ensemble."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from mtloom.engine import count_changed_numbers, translate_all, with_progress
from mtloom.errors import UserError
from mtloom.files import chunks
from mtloom.lines.choosing import Chooser, Judge, by_consensus, by_judge
from mtloom.lines.hypotheses import Hypothesis
from mtloom.lines.line_engine import LineEngine, Lists
from mtloom.lines.spans import SpanFinder
from mtloom.nmt.chunks import decode_chunk, encode_chunk
from mtloom.nmt.exported.folder import is_exported
from mtloom.nmt.exported.runner import ExportedRunner
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision
from mtloom.text.codec import PRETOKENIZED, Codec
from mtloom.text.normalize import normalize
from mtloom.training.batches import Ragged
from mtloom.workers import map_in_order

if TYPE_CHECKING:
    from mtloom.nmt.torch_runner import TorchRunner
    from mtloom.training.device import Device

CHUNKS_WORTH_WORKERS = 4
CHUNKS_AT_ONCE = 4  # A waiting line takes about 1.5 kB.


class Likelihood(NamedTuple):
    log_probability: float
    """Of the translation and its end, in natural units."""
    length: int
    """The translation's pieces, with its end."""
    score: float
    """As the search scores it: over the length to the power of the length penalty."""


class Translator:
    """Translates with model folders. Several are an ensemble.

    Without `search` and `seed`, those that the first model was scored with are used. A `judge`
    chooses among each sentence's hypotheses. Without `split` a line is one sentence, and without
    `protect` the model alone is trusted with placeholders, addresses and the like.

    >>> Translator("results/models/nmt_ug_zh_ensemble").translate(lines)
    """

    def __init__(
        self,
        *models: str | os.PathLike[str],
        search: Search | None = None,
        seed: int | None = None,
        device: "str | Device" = "auto",
        precision: Precision | Literal["int8"] = "auto",
        judge: Judge | None = None,
        split: bool = True,
        protect: bool = True,
    ) -> None:
        self.runner = _open_runner(list(map(Path, models)), device, precision)
        folder = self.runner.folder
        self.source, self.target = Codec.of(folder.source), Codec.of(folder.target)
        self.search = search or folder.search
        self.seed = folder.seed if seed is None else seed
        self.judge = judge
        # Text that the user's own tools prepare and finish goes to the model as it is.
        is_raw = PRETOKENIZED not in (self.source.unit, self.target.unit)
        self._splits = split and is_raw
        self._find_spans = None
        if protect and is_raw:
            reads, writes = (partial(self._spells, side) for side in (self.source, self.target))
            self._find_spans = SpanFinder(self.source.lang, self.target.lang, reads, writes)

    def translate(self, lines: Sequence[str]) -> list[str]:
        """One translation for each line, in order. An empty line stays empty."""
        _require_lists(lines)
        translations = translate_all(self, lines)
        count_changed_numbers(lines, translations)
        return translations

    def nbest(self, lines: Sequence[str], count: int) -> list[list[Hypothesis]]:
        """Up to `count` different translations of each line, the best first."""
        _require_lists(lines)
        if count < 1 or (count > self.search.beam and not self.search.sample_from):
            raise UserError(
                f"A beam of {self.search.beam} gives 1 to {self.search.beam} hypotheses, "
                f"not {count}. Change the number, or the beam."
            )
        found = {line: [Hypothesis("", 0.0)] for line in lines}
        best = partial(self._engine(count, workers=0).best, count=count)
        for ready in with_progress(best, [line for line in found if line.strip()]):
            found |= ready
        return [list(found[line]) for line in lines]

    def score(self, sources: Sequence[str], translations: Sequence[str]) -> list[Likelihood]:
        """How likely the model finds each translation, given its whole source."""
        _require_lists(sources, translations)
        if len(sources) != len(translations):
            raise UserError(
                f"There are {len(sources)} sources and {len(translations)} translations."
            )
        targets = Ragged.of(self.target.encode(translations))
        totals = self.runner.log_probabilities(Ragged.of(self.source.encode(sources)), targets)
        return [
            Likelihood(total, length, total / length**self.search.length_penalty)
            for total, length in zip(totals.tolist(), (targets.lengths + 1).tolist(), strict=True)
        ]

    def __call__(self, sentences: Sequence[str], workers: int = 0) -> Iterator[dict[str, str]]:
        """Translations of distinct `sentences` as they become ready.

        With `workers`, that many processes prepare text ahead of the search, and as many finish it.
        """
        return self._engine(1, workers)(sentences)

    def _engine(self, count: int, workers: int) -> LineEngine:
        choose: Chooser | None = by_consensus if self.search.mbr else None
        if self.judge:
            choose = partial(by_judge, self.judge)
        return LineEngine(
            partial(self._propose, max(count, self.search.beam) if choose else count, workers),
            self.source.lang if self._splits else None,
            self._find_spans,
            choose,
            CHUNKS_AT_ONCE * self.runner.chunk_size,
        )

    def _propose(self, count: int, workers: int, sentences: Sequence[str]) -> Iterator[Lists]:
        texts = list(chunks(sorted(sentences, key=len, reverse=True), self.runner.chunk_size))
        if len(texts) < CHUNKS_WORTH_WORKERS:
            workers = 0
        encode = partial(encode_chunk, self.source, self.runner.folder.max_length, self.seed)
        found = (
            (self.runner.search(chunk.parts, chunk.streams, self.search, count), chunk.counts)
            for chunk in map_in_order(encode, texts, workers)
        )
        decoded = map_in_order(partial(decode_chunk, self.target, count), found, workers)
        for text, hypotheses in zip(texts, decoded, strict=True):
            yield dict(zip(text, hypotheses, strict=True))

    def _spells(self, side: Codec, word: str) -> bool:
        """Whether a side's vocabulary has the pieces of a word of the source."""
        seen = normalize(word, self.source.lang, self.source.normalizing)
        return not any(map(side.unknown_pieces, seen.split()))


def _open_runner(
    folders: list[Path], device: "str | Device", precision: Precision | Literal["int8"]
) -> "TorchRunner | ExportedRunner":
    if not folders:
        raise UserError("Name at least one model folder.")
    if exported := next(filter(is_exported, folders), None):
        if len(folders) > 1:
            raise UserError(f"{exported} is exported, and CTranslate2 cannot run an ensemble.")
        place = device if isinstance(device, str) else str(device.place)
        return ExportedRunner(exported, place, precision)
    if precision == "int8":
        raise UserError("Only an exported model runs in int8. Make one with `mtloom export`.")
    from mtloom.nmt.torch_runner import TorchRunner
    from mtloom.training.device import choose_device

    return TorchRunner(
        folders, choose_device(device, precision) if isinstance(device, str) else device
    )


def _require_lists(*texts: Sequence[str]) -> None:
    if any(isinstance(lines, str) for lines in texts):
        raise TypeError("A translator takes a list of lines, not one string")
