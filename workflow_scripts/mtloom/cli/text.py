"""The commands that normalise and segment text."""

from collections.abc import Iterator
from pathlib import Path

import click

from mtloom.cli.filters import answer_lines
from mtloom.cli.options import FILE, encoding_option, language_code
from mtloom.text.units import UNITS

lang_option = click.option(
    "--lang",
    required=True,
    callback=language_code,
    help="A language code, such as ug, en or zh-TW.",
)
file_argument = click.argument("file", type=FILE, default="-")


@click.command()
@lang_option
@encoding_option
@file_argument
def normalize(lang: str, encoding: str, file: Path) -> None:
    """Normalise each line of FILE or standard input."""
    from mtloom.text.normalize import normalize

    answer_lines(lambda lines: (normalize(line, lang) for line in lines), file, encoding)


@click.command()
@lang_option
@click.option(
    "--unit",
    required=True,
    type=click.Choice(UNITS),
    help="What to split into. Syllables are for Uyghur.",
)
@click.option("--codes", type=FILE, help="The merges for bpe, in subword-nmt's format.")
@click.option("--undo", is_flag=True, help="Join pieces into the normalised line.")
@encoding_option
@file_argument
def segment(
    lang: str, unit: str, codes: Path | None, undo: bool, encoding: str, file: Path
) -> None:
    """Normalise each line of FILE or standard input, and split it into pieces."""
    from mtloom.text.line_batches import batches
    from mtloom.text.normalize import normalize
    from mtloom.text.segmenter import Segmenter

    segmenter = Segmenter(lang, unit, codes)

    def split(lines: list[str]) -> Iterator[str]:
        for batch in batches(normalize(line, lang) for line in lines):
            yield from map(" ".join, segmenter.split_lines(batch))

    def join(lines: list[str]) -> Iterator[str]:
        return (segmenter.join(line.split()) for line in lines)

    answer_lines(join if undo else split, file, encoding)


COMMANDS = [normalize, segment]
