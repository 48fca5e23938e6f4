"""An exported model in CTranslate2: pieces in, pieces out. It loads no torch."""

import math
from pathlib import Path

import numpy as np

from mtloom.errors import UserError
from mtloom.nmt.chunks import Ranked
from mtloom.nmt.exported.folder import COMPUTE_TYPES, ExportedFolder, import_ctranslate2
from mtloom.nmt.limits import MAX_POSITIONS, longest_translation
from mtloom.settings.nmt import Search
from mtloom.text.piece_table import PieceTable
from mtloom.text.vocabulary import BOS, PAD, SPECIALS, UNK
from mtloom.training.batches import Ragged, token_batches


class ExportedRunner:
    def __init__(self, folder: Path, device: str, precision: str) -> None:
        self.name, self.folder = folder, ExportedFolder.open(folder)
        kind, _, index = device.partition(":")
        try:
            self.model = import_ctranslate2().Translator(
                str(folder),
                kind,
                device_index=int(index or 0),
                compute_type="default" if precision == "auto" else COMPUTE_TYPES[precision],
            )
        except (ValueError, RuntimeError) as error:
            raise UserError(
                f"CTranslate2 cannot run {folder} on the device {device} in the precision "
                f"{precision}: {error}"
            ) from error
        on_gpu = self.model.device == "cuda"
        self.chunk_size, self.batch_tokens = (65_536, 100_000) if on_gpu else (2048, 4000)
        self.ids = {piece: n for n, piece in enumerate(self.folder.target.vocabulary.symbols)}

    def search(
        self, parts: Ragged, streams: np.ndarray, settings: Search, count: int
    ) -> list[Ranked]:
        if settings.sample_from:
            raise UserError(
                f"{self.name} cannot sample (`sample_from`): CTranslate2's draws depend on the "
                "batch. Give --beam, or use the model that it was exported from."
            )
        self._refuse_matches(settings)
        outputs: list[Ranked] = [[] for _ in parts.lengths]
        order = np.argsort(-parts.lengths, kind="stable")
        tokens = self.batch_tokens // settings.beam
        for batch in token_batches(order, parts.lengths[order] + 16, tokens):
            limits = longest_translation(parts.lengths[batch] + 1).tolist()
            results = self.model.translate_batch(
                _pieces(self.folder.source, parts.take(batch)),
                beam_size=settings.beam,
                num_hypotheses=count,
                length_penalty=settings.length_penalty,
                suppress_sequences=[[SPECIALS[never]] for never in (BOS, PAD, UNK)],
                max_input_length=0,
                max_decoding_length=limits[0],  # It takes one for the whole batch.
                return_scores=True,
            )
            for number, result, limit in zip(batch.tolist(), results, limits, strict=True):
                ids = ([self.ids[x] for x in pieces[:limit]] for pieces in result.hypotheses)
                outputs[number] = list(zip(ids, result.scores, strict=True))
        return outputs

    def log_probabilities(self, sources: Ragged, targets: Ragged, settings: Search) -> np.ndarray:
        self._refuse_matches(settings)
        (fitting,) = np.nonzero(np.maximum(sources.lengths, targets.lengths) < MAX_POSITIONS)
        results = self.model.score_batch(
            _pieces(self.folder.source, sources.take(fitting)),
            _pieces(self.folder.target, targets.take(fitting)),
            max_batch_size=self.batch_tokens // 4,
            batch_type="tokens",
            max_input_length=0,
        )
        found = np.full(len(sources.lengths), -math.inf)
        found[fitting] = [sum(result.log_probs) for result in results]
        return found

    def _refuse_matches(self, settings: Search) -> None:
        if settings.match_weight:
            raise UserError(f"{self.name} is exported, so `match_weight` must be 0.")


def _pieces(table: PieceTable, sentences: Ragged) -> list[list[str]]:
    symbols = table.vocabulary.symbols
    places = zip(sentences.starts.tolist(), sentences.lengths.tolist(), strict=True)
    return [[symbols[x] for x in sentences.values[at : at + n].tolist()] for at, n in places]
