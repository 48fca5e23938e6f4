"""Normalised lines to pieces, and back exactly."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from mtloom.errors import UserError
from mtloom.text.bpe import CONTINUES, LONGEST_WORD, Codes
from mtloom.text.piece_table import NORMALIZING
from mtloom.text.spelling import spelling_of
from mtloom.text.syllables import syllables
from mtloom.text.units import UNITS
from mtloom.text.words import MARKERS, join_words, split_words

_TAGS = ("_B", "_M", "_E", "_S")
_CACHED_WORDS = 200_000


class WordCache[T](dict[str, list[T]]):
    """Remembers what a function makes of each word, and starts afresh when full."""

    def __init__(self, function: Callable[[str], list[T]]) -> None:
        self._function = function

    def __missing__(self, word: str) -> list[T]:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        result = self._function(word)
        if len(word) <= LONGEST_WORD:
            self[word] = result
        return result

    def expand(self, lines: Iterable[list[str]]) -> list[list[T]]:
        """For each line of words, their results end to end."""
        return [list(chain.from_iterable(map(self.__getitem__, words))) for words in lines]


class Segmenter:
    """Splits one language into one unit. `bpe` needs its codes to split, but not to join."""

    def __init__(
        self,
        lang: str,
        unit: str,
        codes: Path | Codes | None = None,
        normalizing: int = NORMALIZING,
    ) -> None:
        self.spelling = spelling_of(lang, normalizing)
        self.lang = self.spelling.lang
        self.unit = unit
        if unit not in UNITS:
            raise UserError(f"No unit is called {unit}. Choose one of {', '.join(UNITS)}.")
        if unit == "syllable" and self.lang != "ug":
            raise UserError(f"Only Uyghur (ug) has syllables. For {lang}, use char, word or bpe.")
        if codes is not None and unit != "bpe":
            raise UserError(f"The unit {unit} takes no codes. Leave them out, or use bpe.")
        self.codes = Codes.load(codes) if isinstance(codes, Path) else codes
        self._tagged = unit in ("syllable", "char")
        self._cache = WordCache(self.pieces)

    def split(self, normalized_line: str) -> list[str]:
        return self.split_lines([normalized_line])[0]

    def split_lines(self, normalized_lines: Sequence[str]) -> list[list[str]]:
        return self._cache.expand(self.words(normalized_lines))

    def join(self, pieces: Iterable[str]) -> str:
        """The line that was split. Any other sequence gives its text, spaced as well as can be."""
        return join_words(self._words_of(pieces), self.spelling)

    def words(self, normalized_lines: Sequence[str]) -> Iterable[list[str]]:
        return split_words(normalized_lines, self.spelling, self.unit)

    def pieces(self, word: str, known: Container[str] | None = None) -> list[str]:
        """One word's pieces. BPE keeps to `known` pieces where it can."""
        if self.unit == "word" or word in MARKERS:
            return [word]
        if self._tagged:
            return _tag(syllables(word) if self.unit == "syllable" else word)
        if self.codes is None:
            raise UserError("The unit bpe needs a codes file. Name it with --codes.")
        return self.codes.pieces(word, known)

    def read(self, piece: str) -> tuple[str, bool]:
        """A piece's text, and whether its word ends with it."""
        if self._tagged and piece.endswith(_TAGS):
            return piece[:-2], piece[-1] in "ES"
        if self.unit == "bpe" and piece.endswith(CONTINUES):
            return piece.removesuffix(CONTINUES), False
        return piece, True

    def respellings(self, piece: str) -> list[str]:
        """The same text at other places in a word, the most alike first."""
        text, ends = self.read(piece)
        if self._tagged:
            return [f"{text}_{tag}" for tag in ("ESMB" if ends else "MBES")]
        return [text, text + CONTINUES] if self.unit == "bpe" else []

    def _words_of(self, pieces: Iterable[str]) -> Iterator[str]:
        word: list[str] = []
        for piece in pieces:
            text, ends = self.read(piece)
            if piece in MARKERS or (self._tagged and piece.endswith(("_B", "_S"))):
                yield "".join(word)
                word.clear()
            word.append(text)
            if ends:
                yield "".join(word)
                word.clear()
        yield "".join(word)


def _tag(parts: Sequence[str]) -> list[str]:
    if len(parts) == 1:
        return [f"{parts[0]}_S"]
    return [f"{parts[0]}_B", *(f"{part}_M" for part in parts[1:-1]), f"{parts[-1]}_E"]
