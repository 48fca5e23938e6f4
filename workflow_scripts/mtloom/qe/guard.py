"""Gross errors that plain rules can see, judged against what the training rows are like."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import regex

from mtloom.files import read_json, write_json
from mtloom.text.languages import UNSPACED, language

Finding = Literal["empty", "untranslated", "wrong language", "cut off", "rightly copied"]

FILE = "guard.json"
MOST_WORDS, ENOUGH_WORDS = 30_000, 1000
FEWEST_TO_JUDGE = 4
SHORTEST_TO_BE_CUT = 24  # bytes of a source
_WORD = regex.compile(rf"[[{UNSPACED}]&&\p{{L}}]|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
# A token with one of these is code, an address or a placeholder.
_CODE = regex.compile(r"[_=<>{}\[\]\\/|@#$%*~^`]|\w\(|\w[.:]\w|^--?\w|\d|\p{Ll}\p{Lu}")
_STATEMENT = regex.compile(r"[{};]\s*$|\w\(.*\)|\s(?:[-+*!=<>]?=|&&|\|\||--?[a-z]+)(?:\s|$)")
_LATIN = regex.compile(r"\p{Latin}")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W*$")


@dataclass(frozen=True)
class Guard:
    tgt: str
    worst: float
    best: float
    """The two ends of the labels' range."""
    bad: float
    good: float
    """Scores that are clearly one or the other, and yet near those of real rows."""
    least_ratio: float = 0
    """A translation with fewer bytes for each of its source's is cut off."""
    least_known: float = 0
    """A translation with a smaller share of `target_words` is in another language."""
    source_words: Sequence[str] = ()
    """Those seen in lower case, which are no names."""
    target_words: Sequence[str] = ()
    least_source: float = 0
    """The bytes of the shortest sources that training had enough of."""
    least_open_ratio: float = 0
    """`least_ratio` for a source of that size, if the translation lacks its end of sentence."""

    @classmethod
    def of_scale(cls, tgt: str, mean: float, spread: float, best: float, worst: float) -> Self:
        ends = mean + np.sign(worst - best) * spread * np.array([2, -2])
        return cls(tgt, worst, best, *ends.clip(min(best, worst), max(best, worst)).tolist())

    @classmethod
    def learn(
        cls,
        rows: Sequence[Mapping[str, Any]],
        labels: np.ndarray,
        scores: np.ndarray,
        sign: int,
        tgt: str,
    ) -> Self:
        """`scores` are the model's on dev. `sign` is 1 where higher labels are worse."""
        ends = sorted(map(float, (labels.min(), labels.max())))[::sign]
        scale = cls.of_scale(tgt, float(scores.mean()), float(scores.std()), *ends)
        least_ratio, least_open_ratio = _least_ratios([(x["src"], x["mt"]) for x in rows])
        sources, targets = (list(map(_plain_words, {x[c] for x in rows})) for c in ("src", "mt"))
        source_words, target_words, least_known = _repeated(sources), _repeated(targets), 0.0
        if len(target_words) >= ENOUGH_WORDS:
            known = set(target_words)
            shares = [_share(x, known) for x in targets if len(x) >= FEWEST_TO_JUDGE]
            least_known = min(0.35, 0.5 * float(np.quantile(shares or [0], 0.01)))
        return replace(
            scale,
            least_ratio=least_ratio,
            least_open_ratio=least_open_ratio,
            least_known=least_known,
            source_words=source_words,
            target_words=target_words if least_known else [],
            least_source=0.9 * float(np.quantile([_size(x["src"]) for x in rows] or [0], 0.01)),
        )

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        return cls(**read_json(folder / FILE)) if (folder / FILE).exists() else None

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, asdict(self))

    def finding(self, source: str, translation: str) -> Finding | None:
        if not any(map(str.isalnum, translation)):
            return "empty" if any(map(str.isalpha, source)) else None
        own, theirs = _plain_words(translation), _plain_words(source)
        if _letters(translation) == _letters(source):
            return self._copy(source, theirs)
        if _is_prose(source, theirs) and len(own) >= FEWEST_TO_JUDGE:
            if _share(own, set(theirs)) >= 0.9:
                return "untranslated"
            if self._is_foreign(translation, own):
                return "wrong language"
        return "cut off" if self._is_cut_off(source, translation) else None

    def is_usual_size(self, source: str) -> bool:
        """What training showed of lengths says little of shorter sources, to a rule or a model."""
        return _size(source) >= self.least_source

    def _is_cut_off(self, source: str, translation: str) -> bool:
        """A terse translation still ends as its source does."""
        least = 0.6 * self.least_ratio
        if _is_open(source, translation):
            least = max(self.least_ratio, self.least_open_ratio * self.is_usual_size(source))
        return _size(source) >= SHORTEST_TO_BE_CUT and _size(translation) < least * _size(source)

    def _is_foreign(self, translation: str, plain: list[str]) -> bool:
        """Latin letters are at home in any text, beside some of its own script."""
        if self._script:
            others = [x for x in plain if not (self._script.match(x) or _LATIN.match(x))]
            if not self._script.search(translation) or 4 * len(others) > len(plain):
                return True
        return len(plain) > FEWEST_TO_JUDGE and _share(plain, self._target_words) < self.least_known

    def _copy(self, source: str, plain: list[str]) -> Finding | None:
        """Between a sentence and a name or code lies what only a model can judge."""
        if _is_prose(source, plain):
            return "untranslated"
        capitalised = [x.lower() for x in _WORD.findall(source) if not x[0].islower()]
        has_name = len(capitalised) > len(plain) and not set(capitalised) <= self._source_words
        is_code = _STATEMENT.search(source) or all(map(_CODE.search, source.split()))
        is_name = has_name and all(word.isascii() and len(word) <= 3 for word in plain)
        return "rightly copied" if is_code or is_name or not _WORD.search(source) else None

    @cached_property
    def _script(self) -> regex.Pattern[str] | None:
        letters = language(self.tgt).letters
        return regex.compile(f"[{letters}]") if letters else None

    @cached_property
    def _source_words(self) -> set[str]:
        return set(self.source_words)

    @cached_property
    def _target_words(self) -> set[str]:
        return set(self.target_words)


def _least_ratios(pairs: list[tuple[str, str]]) -> tuple[float, float]:
    """For any translation, and for an open one. At most one real row in 200 is below each."""
    if not (pairs := [pair for pair in pairs if _size(pair[0]) >= SHORTEST_TO_BE_CUT]):
        return 0, 0
    ratios = np.array([_size(translation) / _size(source) for source, translation in pairs])
    usual = float(np.median(ratios))
    of_open = np.where([_is_open(*pair) for pair in pairs], ratios, usual)
    rare, rare_if_open = np.quantile([ratios, of_open], 0.005, axis=1).tolist()
    return min(0.5 * usual, rare), min(0.8 * usual, rare_if_open)


def _is_open(source: str, translation: str) -> bool:
    return bool(_SENTENCE_END.search(source) and not _SENTENCE_END.search(translation))


def _plain_words(text: str) -> list[str]:
    """Those that are no name or code. In a script without spaces, each character is one."""
    words: list[str] = []
    for token in text.split():
        found = _WORD.findall(token)
        is_code = _CODE.search(token)
        words += (x for x in found if x == x.lower() and not (is_code and x.isascii()))
    return words


def _is_prose(source: str, plain: list[str]) -> bool:
    if _STATEMENT.search(source) and not _SENTENCE_END.search(source):
        return False
    return len(plain) >= (2 if _SENTENCE_END.search(source) else 5)


def _repeated(texts: list[list[str]]) -> list[str]:
    """Words of one text alone are left out, so the training rows' shares are like new rows'."""
    counts = Counter(word for words in texts for word in set(words))
    ranked = sorted((word for word in counts if counts[word] > 1), key=lambda x: (-counts[x], x))
    return sorted(ranked[:MOST_WORDS])


def _share(words: list[str], known: set[str]) -> float:
    return sum(word in known for word in words) / len(words)


def _size(text: str) -> int:
    return len("".join(text.split()).encode())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
