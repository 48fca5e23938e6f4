"""Raw text in, ordinary text out, with one model or an ensemble."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from mtloom.engine import count_changed_numbers, translate_all, with_progress
from mtloom.engines.tuned_folder import is_tuned, open_tuned
from mtloom.errors import UserError
from mtloom.lines.choosing import Chooser, Judge, by_consensus, by_judge
from mtloom.lines.hypotheses import Hypothesis
from mtloom.lines.line_engine import LineEngine
from mtloom.lines.spans import SpanFinder
from mtloom.nmt.exported.folder import is_exported
from mtloom.nmt.exported.runner import ExportedRunner
from mtloom.nmt.piecewise import Piecewise
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision

if TYPE_CHECKING:
    from mtloom.engines.pretrained import Pretrained
    from mtloom.training.device import Device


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
        device: str | Device = "auto",
        precision: Precision | Literal["int8"] = "auto",
        judge: Judge | None = None,
        split: bool = True,
        protect: bool = True,
    ) -> None:
        self.model = model = _open(list(map(Path, models)), device, precision)
        self.search = search or model.search
        self.seed = model.seed if seed is None else seed
        self.judge = judge
        # Text that the user's own tools prepare and finish goes to the model as it is.
        self._splits = split and model.is_raw
        self._find_spans = None
        if protect and model.is_raw:
            self._find_spans = SpanFinder(model.src, model.tgt, model.reads, model.writes)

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
        return [
            Likelihood(total, length, total / length**self.search.length_penalty)
            for total, length in self.model.score(sources, translations, self.search)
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
        count = max(count, self.search.beam) if choose else count
        return LineEngine(
            partial(
                self.model.propose, search=self.search, seed=self.seed, count=count, workers=workers
            ),
            self.model.src if self._splits else None,
            self._find_spans,
            choose,
            self.model.lines_at_once,
        )


def _open(
    folders: list[Path], device: str | Device, precision: Precision | Literal["int8"]
) -> Piecewise | Pretrained:
    """Each kind imports its own library, so an exported model starts without torch."""
    if not folders:
        raise UserError("Name at least one model folder.")
    for folder in folders if len(folders) > 1 else ():
        if is_exported(folder) or is_tuned(folder):
            kind = "exported" if is_exported(folder) else "a transformers model"
            raise UserError(f"{folder} is {kind}, so it cannot be in an ensemble.")
    if is_exported(folders[0]):
        place = device if isinstance(device, str) else str(device.place)
        return Piecewise(ExportedRunner(folders[0], place, precision))
    if precision == "int8":
        raise UserError("Only an exported model runs in int8. Make one with `mtloom export`.")
    from mtloom.training.device import choose_device

    chosen = choose_device(device, precision) if isinstance(device, str) else device
    if is_tuned(folders[0]):
        return open_tuned(folders[0], chosen)
    from mtloom.nmt.torch_runner import TorchRunner

    return Piecewise(TorchRunner(folders, chosen))


def _require_lists(*texts: Sequence[str]) -> None:
    if any(isinstance(lines, str) for lines in texts):
        raise TypeError("A translator takes a list of lines, not one string")
