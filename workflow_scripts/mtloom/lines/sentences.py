"""Where a line's sentences end, and how their translations are joined.

A missed end costs little and a false one spoils a sentence, so a doubtful full stop ends none.
"""

from collections.abc import Iterable, Iterator, Sequence

import regex

from mtloom.lines.spans import Span

# In a line, these take the place of spans: of those that belong to the text before them, or not.
_TRAILING_SPAN, _OTHER_SPAN = "\ufffb", "\ufffc"
_CLOSERS = r"""[\p{Pe}\p{Pf}"']"""
_END = regex.compile(
    rf"(?P<marks>[\p{{Sentence_Terminal}}།]++){_CLOSERS}*+"
    r"(?:[“«‹‘](?=\s)|\s»)?+"  # quotes that close in German and in French
    rf"(?P<gap>[\s{_TRAILING_SPAN}]*+)"
)
_WIDE_END = regex.compile(rf"(?r)[。！？｡](?:{_CLOSERS}|</[^<>]*>)*")
_GOES_ON = regex.compile(r"[\p{Pd}\s]*+[\p{Ll}\p{Terminal_Punctuation}\p{Pe}]|と|って|$")
_CASELESS_WORDS = regex.compile(r"(?<=[\p{Lo}\p{M}]{2})[.!?]\p{Lo}{2}")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}.]{0,20}")
_LIST_NUMBER = regex.compile(r"[\d.]+|[IVX]+")
# Abbreviations that a capital or a digit often follows, and that their shape does not give away.
_TITLES = (
    "abb|abs|adm|approx|apr|aug|ave|ca|capt|co|col|corp|dec|dept|dra|eq|etc|feb|fig|figs|gen|gov"
    "|hon|inc|inkl|jan|messrs|mlle|mme|nov|oct|okt|prof|ref|rep|rev|sec|sen|sep|sept|sig|sra|srta"
    "|tel|usw|vol|им|ок|проф|рис|тыс|ул"
)
_ABBREVIATION = regex.compile(
    rf"(?i:{_TITLES})"
    r"|[\p{L}--\p{East_Asian_Width=W}]\p{M}*"  # an initial
    r"|(?:\p{L}{1,3}\.)+\p{L}{1,2}"  # U.S. and Ph.D.
    r"|(?!\p{Lu}+$)(?i:[bcdfghj-np-tvwxzбвгджзклмнп-тф-щ]{2,4})",  # no vowel: Mrs. and vs.
    regex.V1,
)
_BEFORE_A_NUMBER = {"art", "no", "nos", "op"}
# These languages write "third" as `3.`
_DOTTED_ORDINALS = {"bs", "cs", "da", "de", "et", "eu", "fi", "fo", "hr", "hu", "is", "lv"}
_DOTTED_ORDINALS |= {"nb", "nn", "no", "pl", "sk", "sl", "sr", "tr"}


def sentence_starts(line: str, lang: str, spans: Sequence[Span] = ()) -> Iterator[int]:
    """Where each sentence after the first begins. `line` has no white space at its ends."""
    line, start = _blanked(line, spans), 0
    for end in _END.finditer(line):
        if not _GOES_ON.match(line, end.end()) and _ends_sentence(end, start, lang):
            yield (start := end.end())


def join_sentences(sentences: Iterable[str]) -> str:
    """With a space, except after the full-width marks of Chinese and Japanese."""
    return "".join(x if _WIDE_END.match(x) else f"{x} " for x in sentences if x).rstrip(" ")


def _blanked(line: str, spans: Sequence[Span]) -> str:
    """No sentence ends inside a span."""
    parts: list[str] = []
    start = 0
    for span in spans:
        trails = span.kind == "emoji" or span.text.startswith("</")
        parts += (
            line[start : span.start],
            (_TRAILING_SPAN if trails else _OTHER_SPAN) * len(span.text),
        )
        start = span.end
    return "".join([*parts, line[start:]])


def _ends_sentence(end: regex.Match[str], start: int, lang: str) -> bool:
    line, marks, at = end.string, end["marks"], end.start()
    if not end["gap"] and (marks.isascii() or marks in "．․﹒"):  # 3.5, a.txt and ?id=
        return bool(_CASELESS_WORDS.match(line, at))
    if marks != ".":
        return at > start and not marks.endswith(".")  # An ellipsis is often only a pause.
    word = _LAST_WORD.match(line, start, at)[0]
    if at - len(word) == start and (not word or _LIST_NUMBER.fullmatch(word)):
        return False
    if word.isdigit():
        return len(word) > 2 or lang.partition("_")[0] not in _DOTTED_ORDINALS
    if word.lower() in _BEFORE_A_NUMBER:
        return not line[end.end()].isdigit()
    return not _ABBREVIATION.fullmatch(word)
