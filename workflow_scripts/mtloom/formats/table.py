"""One reader for every table: TSV, CSV, JSON lines and xlsx. The content shows which it is."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import Self

from mtloom.errors import UserError
from mtloom.files import open_bytes, read_lines
from mtloom.formats.delimited import PEEKED_ROWS, Row, filled, is_quoted, plain_rows, quoted_rows
from mtloom.formats.json_lines import begins_json, json_keys, json_rows
from mtloom.formats.workbook import workbook_rows

SUFFIXES = ("tsv", "csv", "jsonl", "ndjson", "xlsx")
WORKBOOK, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how such files begin
MAX_TITLE_ROWS = 20
_PEEKED_LINES = 10 * PEEKED_ROWS
_SEPARATORS = "\t;,"

IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Table:
    name: str
    header: Row | None
    all_rows: Callable[[], Iterator[Row]]
    separator: str = "\t"

    def rows(self) -> Iterator[Row]:
        """All that stands below the header."""
        start = self.header[0] if self.header else 0
        return dropwhile(lambda row: row[0] <= start, self.all_rows())

    def body(self) -> Iterator[Row]:
        """The records: no blank row, nor the copies of the header that joining files leaves."""
        rows, names = filled(self.rows()), self.names
        return (row for row in rows if [x.strip() for x in row[1]] != names) if names else rows

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.header[1]] if self.header else []

    @cached_property
    def head(self) -> list[Row]:
        rows: list[Row] = []
        with suppress(UserError):  # reading all rows names the fault, unless it is the peek's cut
            for row in islice(self.body(), 5 * PEEKED_ROWS):
                rows.append(row)
        return rows

    def column(self, at: int) -> list[str]:
        """A column's first cells, less the empty ones."""
        return [text for _, cells in self.head if at < len(cells) and (text := cells[at].strip())]

    def below(self, header: Row) -> Self:
        return replace(self, header=header)


def open_table(path: Path, encoding: str, is_header: IsHeader, peek: bool = False) -> Table:
    """A table under the first row that passes `is_header`, if any. `peek` reads only its head."""
    name, limit = str(path), _PEEKED_LINES if peek else None
    with open_bytes(path) as file:
        signature = file.read(4)
    if signature == OLD_WORKBOOK:
        raise UserError(f"{name} is an old or a locked Excel file. Save it as plain .xlsx or CSV.")
    if signature == WORKBOOK:
        rows = workbook_rows(path, limit)
        top = list(islice(filled(rows), MAX_TITLE_ROWS + 1))
        at = next((at for at, row in enumerate(top[:MAX_TITLE_ROWS]) if is_header(row[1])), None)
        is_none = at is None or _is_record([cells for _, cells in top[at : at + 2]], is_header)
        return Table(name, None if is_none else top[at or 0], lambda: iter(rows))

    def lines(start: int = 1) -> Iterator[str]:
        return islice(read_lines(path, encoding), start - 1, limit)

    head = [row for row in enumerate(islice(lines(), _PEEKED_LINES), 1) if row[1].strip()]
    suffixes = path.name.lower().split(".")[1:]
    if head and ((begins_json(head[0][1]) and "tsv" not in suffixes) or "jsonl" in suffixes):
        keys = json_keys(lines(), name)
        return Table(name, (0, keys), lambda: json_rows(lines(), name, keys))

    head = head[:PEEKED_ROWS]
    header, separator = _find_header(head, is_header)
    separator = separator or ("\t" if "tsv" in suffixes else _likeliest_separator(head))
    start = header[0] if header else 1
    first = next((line for number, line in head if number >= start), "")
    if separator == "\t" and not (header and '"' in first) and not is_quoted(partial(lines, start)):
        return Table(name, header, lambda: plain_rows(lines(start), start))
    padded = separator != "\t" and f"{separator} " in first
    return Table(
        name, header, lambda: quoted_rows(lines(start), name, separator, start, padded), separator
    )


def _find_header(head: list[tuple[int, str]], is_header: IsHeader) -> tuple[Row | None, str]:
    for at, (number, line) in enumerate(head[:MAX_TITLE_ROWS]):
        below = [text for _, text in head[at:]]
        # In a table of tabs or of one column, "English, German" is a sentence.
        for separator in "\t" if _mostly_hold(below, "\t") else _SEPARATORS:
            cells = _cells(line, separator)
            if is_header(cells) and (at == 0 or _mostly_hold(below[1:] or below, separator)):
                is_record = _is_record([_cells(text, separator) for text in below[:2]], is_header)
                return None if is_record else (number, cells), separator
    return None, ""


def _is_record(rows: list[list[str]], is_header: IsHeader) -> bool:
    """Of a seeming header and the row below it. Each record may state its two languages."""
    if len(rows) < 2 or rows[0] == rows[1]:
        return False
    return is_header(list(set(rows[0]) & set(rows[1])))


def _mostly_hold(lines: list[str], separator: str) -> bool:
    return 2 * sum(separator in line for line in lines) >= len(lines)


def _likeliest_separator(head: list[tuple[int, str]]) -> str:
    """The first that parts nearly all lines alike; or else the one that parts most."""

    def evenness(separator: str) -> float:
        widths = Counter(len(_cells(line, separator)) for _, line in head)
        alike = max((count for width, count in widths.items() if width > 1), default=0)
        return min(alike / max(len(head), 1), 0.9)

    best = max(_SEPARATORS, key=evenness)
    return best if evenness(best) >= 0.5 else ","


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
