"""Putting a sentence's protected spans into whatever a model wrote for it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from mtloom.lines.spans import DIGITS, PRINTF, SPAN
from mtloom.text.languages import UNSPACED

_TOKEN = regex.compile(
    rf"{SPAN.pattern}|(?:%(?![0-9]{{4}}))?{DIGITS}(?:[.,]{DIGITS})*+"  # a stand-in, or a number
    rf"|[\p{{Latin}}\p{{M}}]++|(?:(?![\p{{Latin}}{UNSPACED}])[\p{{L}}\p{{M}}])++|\S"
)
_FINAL_MARKS = regex.compile(r"(?r)[\p{Terminal_Punctuation}\s]*")
_TAG_NAME = regex.compile(r"<(/?[-\w:]+)")
_UNNUMBERED = regex.compile(rf"%{PRINTF}(?![A-Za-z])|\{{\}}")


class Slot(NamedTuple):
    mark: str
    """What the model is shown."""
    text: str
    """What takes its place in the translation."""
    opens_sentence: bool
    clings_left: bool
    clings_right: bool
    """A tag keeps touching the text that it encloses."""


class Restored(NamedTuple):
    text: str
    faults: int
    """How many spans the model lost, invented or misplaced."""


@dataclass(frozen=True, slots=True)
class Showing:
    """One way to show a sentence to a model."""

    text: str
    slots: Sequence[Slot]
    guarded: Mapping[str, str]
    """The whole line's spans, with their kinds. The model may add none, nor others like them."""
    before: str = ""
    after: str = ""
    """The sentence's ends, if the model is not shown them."""

    def restore(self, translation: str) -> Restored:
        """With each slot's text once, whatever `translation` is."""
        if not self.guarded:
            return Restored(self.before + translation, 0)
        parts, faults = self._filled(translation)
        found = [part for part in parts if isinstance(part, Slot)]
        if not _in_working_order(found, self.slots):
            faults += 1
            ordered = filter(_has_order, self.slots)
            parts = [next(ordered) if isinstance(x, Slot) and _has_order(x) else x for x in parts]
        texts = [self.before, *_spaced(parts), self.after]
        # A neighbour could make a span part of something else, as a digit after `$1` does.
        close, apart = "".join(texts), " ".join(filter(None, map(str.strip, texts)))
        return Restored(
            close.strip() if _TOKEN.findall(close) == _TOKEN.findall(apart) else apart, faults
        )

    def _filled(self, translation: str) -> tuple[list[str | Slot], int]:
        """The translation's text and slots in their order, and the model's faults."""
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for number, slot in enumerate(self.slots):
            waiting[slot.mark].append(number)
        *pieces, tail = self._cut(
            translation, set(waiting), set(self.guarded.values()) - {"number"}
        )
        end = _FINAL_MARKS.match(tail).start()
        found: list[str | Slot | None] = []  # None is a span that should not be there
        for text, mark in zip(pieces[::2], pieces[1::2], strict=True):
            found += text, self.slots[numbers.popleft()] if (numbers := waiting[mark]) else None
        found.append(tail[:end])
        lost = deque(self.slots[x] for x in sorted(x for each in waiting.values() for x in each))
        faults = max(len(lost), found.count(None))
        # A stray span is most often a lost one, misspelt.
        parts = [(lost.popleft() if lost else " ") if x is None else x for x in found]
        first = [part for slot in lost if slot.opens_sentence for part in (slot, " ")]
        last = [part for slot in lost if not slot.opens_sentence for part in (" ", slot)]
        return [*first, *parts, *last, tail[end:]], faults

    def _cut(self, text: str, marks: set[str], kinds: set[str]) -> list[str]:
        """As `re.split` with a group: plain text, and between it the marks and stray spans."""
        pieces, start = [], 0
        for token in _TOKEN.finditer(text):
            if token[0] in marks or token[0] in self.guarded or token.lastgroup in kinds:
                # Without its neighbours, the text may turn out to hold a span after all.
                pieces += [*self._cut(text[start : token.start()], marks, kinds), token[0]]
                start = token.end()
        return [*pieces, *self._cut(text[start:], marks, kinds)] if start else [text]


def _spaced(parts: Iterable[str | Slot]) -> list[str]:
    """The parts' texts, with no doubled space, and none inside a tag's ends."""
    texts, wants_space = [""], False
    for part in parts:
        if isinstance(part, Slot):
            texts[-1] = texts[-1].rstrip(" ") if part.clings_left else texts[-1]
            texts.append(part.text)
            wants_space = not part.clings_right
        elif text := part if wants_space else part.lstrip(" "):
            texts.append(text)
            wants_space = not text.endswith(" ")
    return texts


def _in_working_order(found: Sequence[Slot], given: Sequence[Slot]) -> bool:
    """Tags must nest as well as they did, and a program fills `%s` and `%d` from left to right."""
    ours, theirs = (" ".join(slot.text for slot in slots) for slots in (found, given))
    return ours == theirs or (
        _UNNUMBERED.findall(ours) == _UNNUMBERED.findall(theirs)
        and sorted(_unpaired_tags(ours)) == sorted(_unpaired_tags(theirs))
    )


def _has_order(slot: Slot) -> bool:
    return bool(_TAG_NAME.search(slot.text) or _UNNUMBERED.search(slot.text))


def _unpaired_tags(text: str) -> list[str]:
    names: list[str] = []
    for name in _TAG_NAME.findall(text):
        if names and name == f"/{names[-1]}":
            names.pop()
        else:
            names.append(name)
    return names
