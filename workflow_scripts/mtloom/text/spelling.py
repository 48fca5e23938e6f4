"""Which invisible characters, spaces and widths a language writes on purpose."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import regex

from mtloom.text.languages import language
from mtloom.text.piece_table import FIRST_NORMALIZING, NORMALIZING

EMOJI_JOINERS = "\u200d\ufe0e\ufe0f\U000e0020-\U000e007f"
_IN_EMOJI = (
    r"(?<=\p{ExtPict})[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    r"|(?<=\p{ExtPict}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{ExtPict})"
    r"|(?<=🏴[\U000e0020-\U000e007e]{0,8})[\U000e0020-\U000e007f]"
)
# A letter whose shape a neighbouring invisible character can change.
_SHAPED = (
    r"[[\p{L}\p{M}]--[\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Georgian}\p{Common}"
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Variation_Selector}]]"
)
_SHAPER = r"[\p{Join_Control}\u180b-\u180f]"  # joiners; Mongolian's selectors and vowel separator
_IN_WORDS = (
    rf"(?<={_SHAPED}[\u180b-\u180f]?)(?<!\u200c){_SHAPER}|{_SHAPER}(?={_SHAPED})(?<!\u200c.)"
    rf"|(?<=[{_SHAPED}\p{{Han}}])[\ufe00-\ufe0d\U000e0100-\U000e01ef]"
    r"|(?<=\p{Hebrew})\u034f"
    r"|(?<=\p{Line_Break=SA})\u200b(?=\p{Line_Break=SA})"  # Khmer's and Burmese's word gap
    r"|[\ufdfa-\ufdfc]"  # signs among Arabic's presentation forms, such as the rial's
)
# All but ＿, which is a marker of segmented text.
_FULL_WIDTH = r"[\ufe50-\ufe6b\uff01-\uff3e\uff40-\uff60\uffe0-\uffe6]"
_FULL_WIDTH_SCRIPTS = {
    "Hans",
    "Hant",
    "Hani",
    "Jpan",
    "Hira",
    "Kana",
    "Kore",
    "Yiii",
    "Tibt",
    "Mong",
}
_NO_BREAK_AND_THIN_SPACES = "\xa0\u202f\u2009"


@dataclass(frozen=True)
class Spelling:
    lang: str
    kept: regex.Pattern[str] | None = None
    """Matches where a character stays that would otherwise be folded or dropped."""
    spaces: str = ""
    """The kinds of space that stay, besides the plain one."""
    is_basic: bool = True
    """Whether words and their spacing follow the rules made for English, Uyghur and Chinese."""


@cache
def spelling_of(lang: str, normalizing: int = NORMALIZING) -> Spelling:
    if normalizing == FIRST_NORMALIZING:  # A stored model's code may be no language's.
        return Spelling(lang)
    found = language(lang)
    if found.has_own_rules:
        return Spelling(found.code)
    if found.code == "en":
        return Spelling(found.code, regex.compile(_IN_EMOJI))
    kept, spaces = [_IN_EMOJI, _IN_WORDS], _NO_BREAK_AND_THIN_SPACES
    if not found.scripts or _FULL_WIDTH_SCRIPTS.intersection(found.scripts):
        kept, spaces = [*kept, _FULL_WIDTH], spaces + "\u3000"
    return Spelling(found.code, regex.compile("|".join(kept), regex.V1), spaces, is_basic=False)


def normalizing_for(lang: str, symbols: Iterable[str]) -> int:
    """The first version, where the present one keeps nothing more that these symbols can spell."""
    spelling = spelling_of(lang)
    spells_emoji = spelling.kept and regex.search(f"[{EMOJI_JOINERS}]", "".join(symbols))
    return FIRST_NORMALIZING if spelling.is_basic and not spells_emoji else NORMALIZING
