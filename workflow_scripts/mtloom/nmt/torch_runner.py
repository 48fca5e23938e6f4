"""Model folders on a device: pieces in, pieces out, in batches that suit it."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mtloom.errors import UserError
from mtloom.nmt.chunks import Ranked
from mtloom.nmt.guide import Guide
from mtloom.nmt.pairs import with_eos
from mtloom.nmt.rescoring import log_probabilities
from mtloom.nmt.search import search
from mtloom.nmt.translation_folder import TranslationFolder
from mtloom.progress import log
from mtloom.settings.nmt import Search
from mtloom.training.batches import Ragged
from mtloom.training.device import Device
from mtloom.training.gpu_memory import MemoryShortage, is_out_of_memory
from mtloom.training.weights import place_model


class TorchRunner:
    def __init__(self, folders: list[Path], device: Device) -> None:
        self.names = ", ".join(map(str, folders))
        self.folder, self.device = TranslationFolder.open(*folders), device
        self.models = self.folder.models()
        for model in self.models:
            place_model(model, device)
            model.pack_for_search()
        # A GPU is fastest when it is full; a CPU, while a batch's states stay in its cache.
        if device.is_gpu:
            self.chunk_size, self.batch_tokens, self.batch_padding = 65_536, 600_000, 600_000
        else:
            self.chunk_size, self.batch_tokens = max(256, 2048 // len(self.models)), 32_000
            self.batch_padding = 1500  # costs about as much as the steps of one more batch

    def search(
        self, parts: Ragged, streams: np.ndarray, settings: Search, count: int
    ) -> list[Ranked]:
        """Each part's `count` best hypotheses, or as many draws."""
        if not settings.sample_from or count == 1:
            return self._search(parts, streams, settings, count)
        repeated = parts.take(np.arange(len(streams)).repeat(count))
        own_streams = streams[:, None] + np.arange(count, dtype=np.uint64)
        draws = [draw for (draw,) in self._search(repeated, own_streams.ravel(), settings, 1)]
        return [draws[start : start + count] for start in range(0, len(draws), count)]

    def log_probabilities(self, sources: Ragged, targets: Ragged, settings: Search) -> np.ndarray:
        guide_for = partial(self._guide, settings)
        return log_probabilities(self.models, sources, targets, self.device, guide_for)

    def _guide(self, settings: Search, sources: Ragged) -> Guide | None:
        if not settings.match_weight:
            return None
        if not self.folder.pairs:
            raise UserError(
                f"{self.names} keeps no training pairs, so `match_weight` must be 0. A model "
                "folder keeps them if its row's search has that weight."
            )
        return Guide(self.folder.pairs.matches(sources), settings.match_weight, self.device.place)

    def _search(
        self, parts: Ragged, streams: np.ndarray, settings: Search, count: int
    ) -> list[Ranked]:
        outputs: list[Ranked] = [[] for _ in parts.lengths]
        waiting = np.argsort(-parts.lengths, kind="stable")
        while len(waiting):
            batch = waiting[: self._batch_size(parts.lengths[waiting], settings)]
            source = with_eos(parts.take(batch), parts.lengths[batch[0]] + 1)
            try:
                found = search(
                    self.models,
                    torch.from_numpy(source).to(self.device.place),
                    settings,
                    streams[batch] if settings.sample_from else None,
                    count,
                    self._guide(settings, parts.take(batch)),
                )
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise MemoryShortage(self.names) from None
                self.batch_tokens //= 2
                log.info("GPU memory is short: halving the batches.")
                continue
            if not all(map(math.isfinite, found.scores)):
                raise UserError(f"The model {self.names} gives scores that are not numbers.")
            for number, ranked in zip(batch.tolist(), found.hypotheses, strict=True):
                outputs[number] = [each for each in ranked if each[1] > -math.inf]
            waiting = waiting[len(batch) :]
        return outputs

    def _batch_size(self, lengths: np.ndarray, settings: Search) -> int:
        """How many sources of these falling `lengths` go into the next batch."""
        hypotheses = 1 if settings.sample_from else settings.beam
        tokens = self.batch_tokens // (hypotheses if self.device.is_gpu else max(4, hypotheses))
        # Each hypothesis also costs a row of logits, however short its source.
        fitting = lengths[: max(1, tokens // (lengths[0] + 16))]
        return int(((lengths[0] - fitting).cumsum() <= self.batch_padding).sum())
