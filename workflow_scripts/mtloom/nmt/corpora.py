"""The mix of real and synthetic pairs that a stage trains on."""

from pathlib import Path

from mtloom.nmt.fuzzy_matches import FuzzyMatches
from mtloom.nmt.pairs import Corpus
from mtloom.text.piece_table import PieceTable

REAL, BACK_TRANSLATED = "real", "back"


def training_corpora(
    sources: dict[str, Path],
    targets: dict[str, Path],
    source_codec: PieceTable | None,
    upsample: int | None,
    matches: FuzzyMatches | None = None,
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
            # A made-up source may find the very pair that it was made from.
            matches=matches.find(source, in_training=True)
            if matches and role != BACK_TRANSLATED
            else None,
        )
        for role, source, target in corpora
    ]


def pairs_to_keep(
    sources: dict[str, Path],
    targets: dict[str, Path],
    source_codec: PieceTable,
    inherited: FuzzyMatches | None,
) -> FuzzyMatches:
    """The real pairs, and then those that the parent model kept."""
    real = [key for key in sources if key.partition(".")[0] == REAL]
    corpora = [(Corpus.side(sources[key]), Corpus.side(targets[key])) for key in real]
    corpora += [(inherited.sources, inherited.targets)] if inherited else []
    return FuzzyMatches.gather(corpora, source_codec.vocabulary)
