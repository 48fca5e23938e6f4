"""The mix of real and synthetic pairs that a stage trains on."""

from pathlib import Path

from mtloom.nmt.pairs import Corpus
from mtloom.text.piece_table import PieceTable

REAL, BACK_TRANSLATED = "real", "back"


def training_corpora(
    sources: dict[str, Path],
    targets: dict[str, Path],
    source_codec: PieceTable | None,
    upsample: int | None,
) -> list[Corpus]:
    """Back-translated sources are tagged, and beside them the real pairs are repeated.

    Keys are roles: `real`, `back` or `distilled`, and `back.2` for the second of its kind.
    """
    corpora = [
        (key.partition(".")[0], Corpus.side(sources[key]), Corpus.side(targets[key]))
        for key in sources
    ]
    real, synthetic = (
        sum(int(target.lengths.sum()) for role, _, target in corpora if role == wanted)
        for wanted in (REAL, BACK_TRANSLATED)
    )
    repeats = (upsample or max(1, round(synthetic / real))) if real and synthetic else 1
    return [
        Corpus(
            source,
            target,
            tag=source_codec.synthetic_tag if source_codec and role == BACK_TRANSLATED else None,
            repeats=repeats if role == REAL else 1,
        )
        for role, source, target in corpora
    ]
