"""HTER: the edits that turn a translation into its post-edit, as a share of the post-edit."""

from collections.abc import Sequence
from itertools import chain
from typing import Literal

from mtloom.cores import allowed_cores
from mtloom.errors import UserError
from mtloom.files import chunks
from mtloom.progress import progress
from mtloom.text.languages import language
from mtloom.workers import map_in_order

Unit = Literal["word", "char"]
UnitSetting = Literal["auto", "word", "char"]

MAX_TOKENS = 1000
_TOKENS_WORTH_A_POOL = 200_000


def default_unit(lang: str) -> Unit:
    return "word" if language(lang).uses_spaces else "char"


def label_unit(setting: UnitSetting, lang: str) -> Unit:
    return default_unit(lang) if setting == "auto" else setting


def hter(
    translations: Sequence[str],
    post_edits: Sequence[str],
    unit: Unit,
    places: Sequence[str] | None = None,
) -> list[float]:
    """sacrebleu's TER of each pair, ignoring case and capped at 1. The text is not folded."""
    pairs = tokenised(translations, post_edits, unit, places)
    edited = list(dict.fromkeys(pair for pair in pairs if pair[0] != pair[1]))
    processes = allowed_cores() if sum(map(_length, pairs)) > _TOKENS_WORTH_A_POOL else 1
    found = chain.from_iterable(map_in_order(_edit_rates, chunks(edited, 64), processes))
    rates = progress(found, "HTER", "rows", len(edited))
    rate_of = dict(zip(edited, rates, strict=True))
    return [rate_of.get(pair, 0.0) for pair in pairs]


def tokenised(
    translations: Sequence[str],
    post_edits: Sequence[str],
    unit: Unit,
    places: Sequence[str] | None = None,
) -> list[tuple[str, str]]:
    """Refuses a pair that is too long. `places` names them, where they are not rows 1, 2, 3..."""
    pairs = [
        (_spaced(translation, unit), _spaced(post_edit, unit))
        for translation, post_edit in zip(translations, post_edits, strict=True)
    ]
    for at, length in enumerate(map(_length, pairs)):
        if length > MAX_TOKENS:
            name = "words" if unit == "word" else "characters"
            raise UserError(
                f"{places[at] if places else f'Row {at + 1}'} has {length:,} {name}, and HTER "
                f"takes at most {MAX_TOKENS:,}. Split it into sentences."
            )
    return pairs


def _length(pair: tuple[str, str]) -> int:
    return max(text.count(" ") + 1 for text in pair)


def _spaced(text: str, unit: Unit) -> str:
    """The tokens, with one space between them. Spaces are not characters."""
    words = text.lower().split()
    return " ".join(words if unit == "word" else "".join(words))


def _edit_rates(pairs: list[tuple[str, str]]) -> list[float]:
    from mtloom.scoring.ter import edits

    split = ((translation.split(), post_edit.split()) for translation, post_edit in pairs)
    return [min(1.0, edits(ours, theirs) / max(1, len(theirs))) for ours, theirs in split]
