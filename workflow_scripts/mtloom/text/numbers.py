"""Whether a translation keeps its source's numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_DIGITS = re.compile(r"\d+")
# Languages differ in the mark between groups of thousands: 1,000 and 1.000 and 1 000.
_THOUSANDS_MARK = re.compile(r"(?<=\d)[,.'’٬ \xa0\u2009\u202f](?=\d{3}(?!\d))")


def changed_numbers(sources: Sequence[str], translations: Sequence[str]) -> int:
    """How many translations lack a number that their source writes in digits."""
    return sum(not keeps_numbers(*pair) for pair in zip(sources, translations, strict=True))


def keeps_numbers(source: str, translation: str) -> bool:
    """Their order, the script of the digits, and the marks between them do not matter."""
    return _numbers(source) <= _numbers(translation) or (
        _numbers(_THOUSANDS_MARK.sub("", source)) <= _numbers(_THOUSANDS_MARK.sub("", translation))
    )


def _numbers(text: str) -> Counter[str]:
    return Counter(
        "".join(str(unicodedata.decimal(digit)) for digit in digits).lstrip("0")
        for digits in _DIGITS.findall(text)
    )
