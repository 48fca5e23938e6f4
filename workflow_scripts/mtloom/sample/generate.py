"""The step that writes the sample's data folder."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from mtloom.files import write_lines
from mtloom.progress import log
from mtloom.sample import FURTHER_ENGINES, QE_DIRECTIONS
from mtloom.sample.dirt import soil
from mtloom.sample.grammar import Clause, draw_clause
from mtloom.sample.mistakes import mistranslate, reword
from mtloom.sample.realisers import chinese, english, spell, uyghur

_SENTENCES = {
    "nmt/ug-zh/train": 1200,
    "nmt/ug-zh/dev": 200,
    "nmt/ug-zh/test": 400,
    "nmt/en-zh/train": 4000,
    "nmt/en-zh/dev": 200,
    "mono/zh": 4000,
    **{
        f"qe/{direction}/{split}": sources
        for direction in QE_DIRECTIONS
        for split, sources in {"train": 250, "dev": 50, "test": 75}.items()
    },
}
_FEWEST_SENTENCES = 10
_TRANSLATIONS_OF_A_SOURCE = 4
# With fewer, the Enc-Dec predictor learns its training rows by heart, and not to compare.
_TRANSLATIONS_TO_TRAIN_ON = 12
_RENDER = {"en": english, "zh": chinese}


class _Sentence(NamedTuple):
    clause: Clause
    lines: dict[str, str]


def generate(folder: Path, seed: int, scale: float = 1.0) -> None:
    """Write every file of `FILES`. No sentence is in two sets."""
    random = Random(seed)
    sizes = {name: max(_FEWEST_SENTENCES, round(size * scale)) for name, size in _SENTENCES.items()}
    drawn = list(islice(_distinct_sentences(random), sum(sizes.values())))
    random.shuffle(drawn)  # the likeliest sentences come early, and belong in every set
    remaining = iter(drawn)
    for name, size in sizes.items():
        sentences, stem = list(islice(remaining, size)), folder / name
        langs = tuple(stem.parent.name.split("-"))
        if name.startswith("qe/"):
            wanted = round(_TRANSLATIONS_TO_TRAIN_ON * scale) if stem.name == "train" else 0
            _write_qe(stem, sentences, langs, max(_TRANSLATIONS_OF_A_SOURCE, wanted), random)
        elif name.startswith("mono/"):
            rows = soil([(sentence.lines["zh"],) for sentence in sentences], ("zh",), random)
            _write_columns(stem, ["txt"], rows)
        else:
            rows = [tuple(sentence.lines[lang] for lang in langs) for sentence in sentences]
            _write_columns(stem, langs, soil(rows, langs, random) if stem.name == "train" else rows)
    log.info("Wrote the sample: %s synthetic sentences from a small grammar.", f"{len(drawn):,}")


def _distinct_sentences(random: Random) -> Iterator[_Sentence]:
    seen: set[str] = set()
    while True:
        clause = draw_clause(random)
        nouns = [phrase.noun for phrase in (clause.subject, *clause.roles.values())]
        words = {"ug": uyghur(clause)}
        if len(set(nouns)) < len(nouns) or spell(words["ug"], "ug") in seen:
            continue
        words |= {lang: render(clause, random) for lang, render in _RENDER.items()}
        lines = {lang: spell(words[lang], lang) for lang in words}
        if all(4 <= len(each) - 1 <= 12 for each in words.values()):
            seen.add(lines["ug"])  # Uyghur has one way to say each thing
            yield _Sentence(clause, lines)


def _write_qe(
    stem: Path, sentences: list[_Sentence], langs: tuple[str, ...], copies: int, random: Random
) -> None:
    src, tgt = langs
    engines = FURTHER_ENGINES if stem.name == "train" else ()

    def translation_and_post_edit(clause: Clause) -> tuple[str, str]:
        words = reword(_RENDER[tgt](clause, random), tgt, random)
        return spell(mistranslate(words, tgt, random), tgt), spell(words, tgt)

    rows = []
    for clause, lines in sentences:
        others = [translation_and_post_edit(clause)[0] for _ in engines]
        for _ in range(copies):
            rows.append((lines[src], *translation_and_post_edit(clause), *others))
    _write_columns(stem, ["src", "mt", "pe", *(f"mt.{engine}" for engine in engines)], rows)


def _write_columns(stem: Path, suffixes: Sequence[str], rows: Sequence[tuple[str, ...]]) -> None:
    for suffix, column in zip(suffixes, zip(*rows, strict=True), strict=True):
        write_lines(stem.with_name(f"{stem.name}.{suffix}"), column)
