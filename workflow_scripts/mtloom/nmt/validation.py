"""How good a checkpoint is: the BLEU of its greedy translations of dev.

The dev loss will not do. On a small corpus it is at its best long before the translations are:
choosing by it can cost 9 BLEU.
"""

from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU
from torch import Tensor

from mtloom.nmt.model import TranslationModel
from mtloom.nmt.pairs import Corpus, Pairs
from mtloom.nmt.search import Found, search
from mtloom.settings.nmt import Search
from mtloom.text.vocabulary import EOS
from mtloom.training.batches import spread_over
from mtloom.training.gpu_memory import in_fitting_parts

MEASURE = "dev BLEU of pieces"
MAX_LENGTH = 1024
MAX_PAIRS = 1000


class DevSet:
    def __init__(self, source: Path, target: Path) -> None:
        sides = [Corpus.side(source), Corpus.side(target)]
        sources, targets = (x.take(spread_over(len(x.lengths), MAX_PAIRS)) for x in sides)
        self.pairs = Pairs("dev", [Corpus(sources, targets)], MAX_LENGTH)

    def bleu(self, model: TranslationModel) -> float:
        """NaN if the model gives scores that are not numbers."""
        place = next(model.parameters()).device
        translations: list[list[int]] = []
        references: list[list[int]] = []
        tokens = 100_000 if place.type == "cuda" else 8000

        def translate(examples: np.ndarray) -> tuple[Found, Tensor]:
            source, target = self.pairs.collate(examples, None)
            return search([model], source.to(place), Search(beam=1)), target

        batches = self.pairs.batches(tokens, np.random.default_rng(0))
        for _, (found, target) in in_fitting_parts(translate, batches, "Translating one dev line"):
            if not np.isfinite(found.scores).all():
                return float("nan")
            translations += found.tokens
            references += (row[: row.index(EOS)] for row in target.tolist())
        return bleu_of_pieces(translations, references)


def bleu_of_pieces(translations: list[list[int]], references: list[list[int]]) -> float:
    ours, theirs = ([" ".join(map(str, x)) for x in side] for side in (translations, references))
    return BLEU(tokenize="none", effective_order=True).corpus_score(ours, [theirs]).score
