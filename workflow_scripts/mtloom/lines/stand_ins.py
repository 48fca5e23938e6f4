"""The ways to show a model a sentence that has protected spans.

No model is trained for this, so they are tried in turn until the model copies what it is shown.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import regex

from mtloom.lines.restoring import Showing, Slot
from mtloom.lines.spans import Knows, Span

# What models copy best, as a prefix and the first number to follow it. A bare 1 often becomes
# a word, and `%1` needs a model that has seen software.
STAND_INS = (("", 2), ("%", 1))
_OFTEN_COPIED = {"tag", "placeholder", "number"}
_DIGITS = regex.compile(r"[0-9]+")
_LETTER = regex.compile(r"\p{L}")


def showings(
    line: str,
    start: int,
    end: int,
    spans: Sequence[Span],
    guarded: Mapping[str, str],
    copies: Knows,
) -> Iterator[Showing]:
    """Of the sentence from `start` to `end`, which holds `spans`."""
    if not any(map(_LETTER.search, _between(line, start, end, spans))):
        return iter([Showing("", (), guarded, before=line[start:end])])
    if not spans:
        return iter([Showing(line[start:end], (), guarded)])
    return _with_spans(line, start, end, spans, guarded, copies)


def _with_spans(
    line: str,
    start: int,
    end: int,
    spans: Sequence[Span],
    guarded: Mapping[str, str],
    copies: Knows,
) -> Iterator[Showing]:
    first, last, spans = _without_edges(line, start, end, spans)
    edges = line[start:first], line[last:end]
    if all(span.kind in _OFTEN_COPIED for span in spans):
        texts = _between(line, first, last, spans)
        yield Showing(
            line[first:last], _slots(texts, spans, [x.text for x in spans]), guarded, *edges
        )
    if not spans:
        return
    spans = _merged(line, spans)
    texts = _between(line, first, last, spans)
    taken = set(_DIGITS.findall(" ".join(texts)))
    for prefix, lowest in STAND_INS:
        if prefix and not copies(prefix):
            continue
        # Models also write the prefix alone, or with another number.
        watched = {**guarded, prefix: "placeholder"} if prefix not in "".join(texts) else guarded
        numbers = (str(number) for number in count(lowest) if str(number) not in taken)
        marks = [prefix + next(numbers) for _ in spans]
        shown = texts[0] + "".join(map(_before, marks, texts[:-1], texts[1:], strict=True))
        yield Showing(shown, _slots(texts, spans, marks), watched, *edges)


def _between(line: str, start: int, end: int, spans: Sequence[Span]) -> list[str]:
    starts, ends = [start, *(x.end for x in spans)], [*(x.start for x in spans), end]
    return [line[start:end] for start, end in zip(starts, ends, strict=True)]


def _without_edges(
    line: str, start: int, end: int, spans: Sequence[Span]
) -> tuple[int, int, Sequence[Span]]:
    """Emoji and symbols at a sentence's ends stay there, as do tags if it has none inside."""
    texts = _between(line, start, end, spans)
    for kinds in ({"emoji", "symbol", "tag"}, {"emoji", "symbol"}):
        first, last = 0, len(spans)
        while first < last and spans[first].kind in kinds and not texts[first].strip():
            first += 1
        while first < last and spans[last - 1].kind in kinds and not texts[last].strip():
            last -= 1
        if all(span.kind != "tag" for span in spans[first:last]):
            break
    start = spans[first - 1].end if first else start
    core = line[start : spans[last].start if last < len(spans) else end]
    return start + len(core) - len(core.lstrip()), start + len(core.rstrip()), spans[first:last]


def _merged(line: str, spans: Sequence[Span]) -> list[Span]:
    """Spans with only spaces, hyphens or apostrophes between them need one stand-in."""
    bounds: list[list[int]] = []
    for span in spans:
        if bounds and not line[bounds[-1][1] : span.start].strip(" -'’"):
            bounds[-1][1] = span.end
        else:
            bounds.append([span.start, span.end])
    return [Span(start, end, line[start:end], "") for start, end in bounds]


def _before(mark: str, left: str, right: str) -> str:
    """A stand-in and the text after it. Spaces keep it from being read as part of a word."""
    return f"{' ' * left[-1:].isalnum()}{mark}{' ' * right[:1].isalnum()}{right}"


def _slots(texts: Sequence[str], spans: Sequence[Span], marks: Sequence[str]) -> list[Slot]:
    opening = next(number for number, text in enumerate(texts) if _LETTER.search(text))
    return [
        Slot(
            mark,
            span.text,
            opens_sentence=number < opening,
            clings_left=span.text.startswith("</") and bool(texts[number][-1:].strip()),
            clings_right=_opens_tag(span.text) and texts[number + 1][:1].isalnum(),
        )
        for number, (span, mark) in enumerate(zip(spans, marks, strict=True))
    ]


def _opens_tag(text: str) -> bool:
    return text.endswith(">") and not text.rpartition("<")[2].startswith("/")
