"""The parts of a line that must reach its translation as they are."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from mtloom.text.languages import UNSPACED, language

_NAME = "[A-Za-z_][A-Za-z0-9_]*+"
_IN_URL = r"[-A-Za-z0-9._~:/?#@!$&*+,;=%']"
# A path may be in any script, but a letter right after an ASCII one is the text going on.
_URL_END = rf"(?:{_IN_URL}|\({_IN_URL}*+\)|(?<=[/=#_-])[\p{{L}}\p{{M}}]++)*(?<![.:?!,;'*])"
_PICTURE = r"[\p{ExtPict}\p{Emoji_Modifier}][\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
DIGITS = r"(?:[0-9](?![\ufe0f\u20e3]))++"  # but not one that is an emoji's
PRINTF = r"[-+#0]?[0-9]*+(?:\.[0-9]++)?(?:hh?|ll?|z)?[sdiufgexXcp@]"  # after its % and its name
_KINDS = {
    "tag": r"</?[A-Za-z][-A-Za-z0-9:_]*+(?: [^<>=\t\n\r]*+=[^<>\t\n\r]*+| ?/)?>|</?[0-9]++/?>",
    "address": (
        rf"(?<![A-Za-z])(?:[A-Za-z]++://|www\.)(?=\w){_URL_END}"
        r"|(?<![-A-Za-z0-9._+])(?=[-A-Za-z0-9_+]++[.:@])(?:"
        r"[-A-Za-z0-9._+]++@[-A-Za-z0-9]++(?:\.[-A-Za-z0-9]++){1,8}"
        r"|(?:[-A-Za-z0-9]++\.){1,8}(?:com|org|net|edu|gov|io)(?:\.[a-z]{2})?(?![A-Za-z0-9])"
        rf"(?:/{_URL_END})?)"
        rf"|(?<![A-Za-z0-9])@{_NAME}"
    ),
    "placeholder": (
        rf"%(?:[0-9]++\$|\({_NAME}\)){PRINTF}|%{PRINTF}(?![A-Za-z])"  # %2$d %(name)s %.2f
        r"|%[A-Z][A-Z0-9_]++%?|[%$][0-9](?![.,]?[0-9])"  # %NAME% %1 $1, but not $25
        rf"|\$\({_NAME}\)|\${_NAME}\$?"  # $(NAME) $name$
        r"|\{\{ ?[-A-Za-z0-9_.]++ ?\}\}"  # {{ name }}
        r"|[$%#]?\{[-A-Za-z0-9_.]*+(?:[:!][-+<>^=#,.:%A-Za-z0-9]*+)?\}"  # {name:>3}
        r"|&(?:[A-Za-z]++|#[0-9]++|#x[0-9A-Fa-f]++);"  # &amp;
        r"|(?<![A-Za-z])`[^`'\t\n\r]++`"  # `code`, but not `quoted' or the Uzbek o`
        r"|(?<![A-Za-z]:)\\[nt](?![a-z])"  # \n
    ),
    "emoji": rf"\p{{Regional_Indicator}}{{2}}|[#*0-9]\ufe0f?\u20e3|{_PICTURE}(?:\u200d{_PICTURE})*",
    # Shorter numbers are often written as words, and languages differ in the marks within one.
    "number": rf"(?<![A-Za-z0-9]|[0-9][.,])(?=[0-9]{{4}}){DIGITS}(?![A-Za-z万萬亿億]|[.,][0-9])",
}
_ANY_KIND = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
# The lookahead and the hint only save time: most characters, and most lines, have no span.
SPAN = regex.compile(rf"(?=[!-~\p{{Emoji}}\p{{ExtPict}}])(?:{_ANY_KIND})")
_HINT = regex.compile(r"[<@%$&`{\\\u20e3\p{ExtPict}\p{EMod}\p{RI}]|[0-9]{4}|[.:][/\w]")

Knows = Callable[[str], bool]


class Span(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    """A group of `SPAN`; or a `word` or `symbol` that the model does not know."""


class SpanFinder:
    """`reads` and `writes` say whether the model's vocabularies can spell a word."""

    def __init__(self, src: str, tgt: str, reads: Knows, writes: Knows) -> None:
        source, target = language(src), language(tgt)
        own = source.letters or r"\p{L}"
        # Words in the source's own script are copied only into the same script, and only if the
        # model cannot read them. Other text is not translated, so it must be written too.
        shared = rf"[[{own}]&&[{target.letters or own}]&&\p{{L}}]"
        other = rf"[\p{{L}}--[{own}\p{{Script=Common}}]]"
        dense, spaced = f"[{other}&&[{UNSPACED}]]", f"[{other}--[{UNSPACED}]]"
        self._words = regex.compile(
            rf"(?P<own>[{shared}&&[{UNSPACED}]]|{shared}[[{shared}--[{UNSPACED}]]\p{{M}}]*+)"
            rf"|(?P<word>{spaced}[{spaced}\p{{M}}]*+|{dense}[{dense}\p{{M}}ー]*+"
            rf"|[\p{{Nd}}--[0-9]]++)"
            r"|(?P<symbol>[\p{S}\p{No}\p{Nl}\p{Co}§¶†‡•※‰]\p{M}*+)",
            regex.V1,
        )
        self._reads = lru_cache(200_000)(reads)
        self.copies: Knows = lru_cache(200_000)(lambda word: reads(word) and writes(word))

    def __call__(self, line: str) -> list[Span]:
        spans: list[Span] = []
        start = 0
        for found in SPAN.finditer(line) if _HINT.search(line) else ():
            spans += self._unknown(line, start, found.start())
            spans.append(Span(found.start(), found.end(), found[0], found.lastgroup))
            start = found.end()
        return [*spans, *self._unknown(line, start, len(line))]

    def _unknown(self, line: str, start: int, end: int) -> Iterator[Span]:
        for found in self._words.finditer(line, start, end):
            if not (self._reads if found.lastgroup == "own" else self.copies)(found[0]):
                kind = "symbol" if found.lastgroup == "symbol" else "word"
                yield Span(found.start(), found.end(), found[0], kind)
