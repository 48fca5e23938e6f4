"""What makes a line or a pair unfit for training, judged without regard to other lines."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import regex

from mtloom.errors import UserError
from mtloom.text.languages import language, main_script
from mtloom.text.traditional import is_mostly_traditional

_GARBLED = regex.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ue000-\uf8ff\ufffd]"  # controls, private use
    r"|锟斤拷|â€"  # UTF-8 that was read as GBK or as Windows-1252
    # Unless Ã ends a word in capitals, as in «LÃ» and MAÇÃ®.
    r"|Ã[\xa1-\xbf](?<!\p{Lu}Ã»(?!\p{L})|\p{Lu}\p{Lu}Ã[©®°²³¹ªº´·¿¡](?!\p{Ll}\p{Ll}))"
    r"|(?:[ä-é][\xa0-\xbfŒœŠšŸŽžƒˆ˜–-™]{2}|[Ø-Û][\xa0-\xbf–-™]){2}"
)
_NON_LATIN_WORD = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]{2}", regex.V1)
_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")
_DENSE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Yi}]+")

# Names and commands are often left in Latin letters; a longer run is an untranslated sentence.
MAX_UNTRANSLATED_WORDS = 5
# A Chinese character says about as much as three letters.
DENSE_CHARACTER_WEIGHT = 3
# Added to both lengths, as one short word may well need a phrase in the other language.
LENGTH_ALLOWANCE = 12


def is_garbled(raw_line: str) -> bool:
    return _GARBLED.search(raw_line) is not None


def in_own_script(line: str, lang: str) -> bool:
    """Whether the line has a letter of its language's script. False where that is not known."""
    return (letter := _letter(lang)) is not None and letter.search(line) is not None


def in_wrong_script(line: str, lang: str) -> bool:
    """Whether the line has words, and none in its language's script."""
    if not _letter(lang) or in_own_script(line, lang):
        return False
    return (
        _NON_LATIN_WORD.search(line) is not None
        or len(_LATIN_WORD.findall(line)) > MAX_UNTRANSLATED_WORDS
    )


def looks_swapped(source: str, target: str, src: str, tgt: str) -> bool:
    """Whether the scripts fit the two languages only with the sides exchanged."""
    fits = in_own_script(source, src) and in_own_script(target, tgt)
    return not fits and in_own_script(source, tgt) and in_own_script(target, src)


def refuse_swapped(path: Path, pairs: Sequence[tuple[str, str]], src: str, tgt: str) -> None:
    """Stop if most of a set's pairs, or of its first ones, have their sides exchanged."""
    if 2 * sum(looks_swapped(*pair, src, tgt) for pair in pairs) > len(pairs):
        raise UserError(
            f"{path}: the sides are swapped, with {tgt} text in the place of {src}. Exchange the "
            "files' names or the columns, or rename the folder: its name gives their order."
        )


def other_script_advice(lines: Sequence[str], lang: str) -> str | None:
    """What to do if most of these lines are not in the language's script."""
    worded = [line for line in lines if regex.search(r"\p{L}", line)]
    foreign = [line for line in worded if not in_own_script(line, lang)]
    if 2 * len(foreign) <= len(worded) or not any(in_wrong_script(x, lang) for x in foreign):
        return None
    if any(map(is_garbled, foreign[:1])) or not (script := main_script(" ".join(foreign))):
        return None
    own = language(language(lang).base)
    return (
        f"Most of the `{lang}` text is in another script ({script}). If it is {own.name}, use the "
        f"code `{language(f'{own.base}_{script}').code}` in the names of the folder and its files."
    )


def refuse_traditional(path: Path, references: Sequence[str], lang: str) -> None:
    """Output in `zh` is simplified, and would be scored against text that it cannot match."""
    if lang == "zh" and is_mostly_traditional(references):
        raise UserError(
            f"{path} has references in traditional Chinese, and `zh` gives simplified output. "
            "Use the code `zh_Hant` in the names of the folder and its files, or simplify the text."
        )


def length_ratio(source: str, target: str) -> float:
    """The longer side's length over the shorter one's, comparable across scripts."""
    shorter, longer = sorted((_weighted_length(source), _weighted_length(target)))
    return (longer + LENGTH_ALLOWANCE) / (shorter + LENGTH_ALLOWANCE)


def _weighted_length(line: str) -> int:
    dense = sum(map(len, _DENSE.findall(line)))
    return len(line) - line.count(" ") + (DENSE_CHARACTER_WEIGHT - 1) * dense


@cache
def _letter(lang: str) -> regex.Pattern[str] | None:
    letters = language(lang).letters
    return regex.compile(rf"[[{letters}]&&\p{{L}}]", regex.V1) if letters else None
