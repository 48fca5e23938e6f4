"""Symbols and their ids, numbered as fairseq does."""

from collections.abc import Iterable, Mapping

BOS, PAD, EOS, UNK = range(4)
SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")

# Full-width brackets are folded, or else are words of their own, so no text gives these symbols.
SYNTHETIC_TAG = "＜synthetic＞"
_FILLERS = tuple(f"＜unused{number}＞" for number in range(7))
_RESERVED = frozenset({SYNTHETIC_TAG, *_FILLERS})


class Vocabulary:
    """`symbols` lists every id's symbol. `ids` holds only those that text can give."""

    def __init__(self, symbols_after_specials: Iterable[str]) -> None:
        self.symbols = [*SPECIALS, *symbols_after_specials]
        self.ids = {
            symbol: number
            for number, symbol in enumerate(self.symbols)
            if number >= len(SPECIALS) and symbol not in _RESERVED
        }

    @classmethod
    def from_counts(cls, counts: Mapping[str, int], max_size: int) -> Vocabulary:
        """The tag, the most frequent pieces, and fillers to a multiple of 8, which suits GPUs."""
        room = max(max_size // 8, 1) * 8 - len(SPECIALS) - 1
        return cls(_filled([SYNTHETIC_TAG, *_most_frequent(counts, room)]))

    def extended(self, counts: Mapping[str, int], most_added: int) -> Vocabulary:
        """With the most frequent of these new pieces. Every piece keeps its id."""
        if not counts:
            return self
        kept = [symbol for symbol in self.symbols[len(SPECIALS) :] if symbol not in _FILLERS]
        return Vocabulary(_filled([*kept, *_most_frequent(counts, most_added)]))

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def synthetic_tag(self) -> int | None:
        first = len(SPECIALS)
        return first if self.symbols[first : first + 1] == [SYNTHETIC_TAG] else None

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """The symbols of those ids that stand for text."""
        symbols = (self.symbols[number] for number in ids if number >= len(SPECIALS))
        return [symbol for symbol in symbols if symbol not in _RESERVED]


def _most_frequent(counts: Mapping[str, int], room: int) -> list[str]:
    return sorted(counts, key=lambda piece: (-counts[piece], piece))[:room]


def _filled(symbols: list[str]) -> list[str]:
    return [*symbols, *_FILLERS[: -(len(SPECIALS) + len(symbols)) % 8]]
