"""What a report is made of. Every string here is plain text, which each format escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Self

from mtloom.report.charts import Chart
from mtloom.text.languages import language

Files = Mapping[str, Path]
NO_FILES: Files = MappingProxyType({})

UNDEFINED = "undefined"
EXAMPLES = 8
LONGEST_SENTENCE = 300


class Bar(NamedTuple):
    """An interval, and each seed's own score, as shares of the column's range."""

    low: float
    value: float
    high: float
    runs: Sequence[float] = ()


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    strong: bool = False
    lang: str | None = None
    bar: Bar | None = None

    @property
    def direction(self) -> str:
        return language(self.lang).direction if self.lang else "ltr"


@dataclass(frozen=True)
class Table:
    """The first column names the row."""

    caption: str
    header: Sequence[str]
    alignment: str
    """For each column, `l` or `r` for a figure, `n` for a name, or `p` for text that wraps."""
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    label: Sequence[str] = ()
    """The parts of its LaTeX label. Only a table with one is written as Markdown and LaTeX."""
    warnings: Sequence[str] = ()
    published: str = ""
    """If the last column holds published figures, the note on them."""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(x) if isinstance(x, str) else x for x in row] for row in self.rows]

    @property
    def has_sentences(self) -> bool:
        return any(cell.lang for row in self.cells for cell in row)

    def without_published(self) -> Self:
        if not self.published:
            return self
        header, rows = self.header[:-1], [row[:-1] for row in self.rows]
        return replace(self, header=header, alignment=self.alignment[:-1], rows=rows, published="")


@dataclass(frozen=True)
class Part:
    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    facts: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Chapter:
    title: str
    parts: Sequence[Part]


def sentence(text: str, lang: str) -> Cell:
    ending = "…" if len(text) > LONGEST_SENTENCE else ""
    return Cell(text[:LONGEST_SENTENCE] + ending, lang=lang)


def figure(cell: str) -> str:
    return UNDEFINED if cell == "nan" else cell


def share(part: float, whole: float) -> Cell:
    """A percentage, with the count behind it."""
    count = f"{part:,.1f}".removesuffix(".0")
    return Cell(f"{part / whole:.1%}", f"({count})") if whole else Cell(UNDEFINED)


def under[T](prefix: str, files: Mapping[str, T]) -> dict[str, T]:
    """The entries whose keys begin with `prefix/`, by the rest of their keys."""
    start = prefix + "/"
    return {key.removeprefix(start): path for key, path in files.items() if key.startswith(start)}
