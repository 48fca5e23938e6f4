"""What a column holds, judged from its first cells."""

import re
from collections.abc import Callable
from functools import cache

import regex

from mtloom.text.languages import Language

_LETTER = regex.compile(r"\p{L}")
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*(?:[eE][-+]?\d+)?")
# An id, a key, a path, an address or a time stamp; or the licence that Tatoeba adds to each pair.
_IDENTIFIER = re.compile(r"(?=.*(?:\d|\w[_./:#]+\w))[!-~]+$|CC[- ]?(?:BY|0)|[\d:/., -]+[AP]M$")
_LONGEST_NUMBER = 40
_FEWEST_ROWS_OF_A_CATEGORY = 4


def mostly(cells: list[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def is_number(cell: str) -> bool:
    return len(cell) < _LONGEST_NUMBER and _NUMBER.fullmatch(cell.strip()) is not None


def has_words(cell: str) -> bool:
    return _LETTER.search(cell) is not None and not is_number(cell)


def is_text(cell: str) -> bool:
    return has_words(cell) and not _IDENTIFIER.match(cell)


def is_category(cells: list[str]) -> bool:
    """A few single words over and over, such as a domain or a system's name."""
    repeats = len(cells) >= _FEWEST_ROWS_OF_A_CATEGORY and 2 * len(set(cells)) <= len(cells)
    return (len(cells) > 1 and len(set(cells)) == 1) or (
        repeats and mostly(cells, lambda cell: cell.isascii() and " " not in cell)
    )


def leans_to(cells: list[str], lang: Language, other: Language) -> bool:
    """Whether more cells have only the script of `lang` than only that of `other`."""
    if not (lang.letters and other.letters):
        return False
    ours, theirs = _script(lang.letters), _script(other.letters)
    return sum(bool(ours.search(x)) - bool(theirs.search(x)) for x in cells) > 0


@cache
def _script(letters: str) -> regex.Pattern[str]:
    return regex.compile(rf"[[{letters}]&&\p{{L}}]", regex.V1)
