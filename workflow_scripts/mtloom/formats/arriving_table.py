"""A QE table in parts, as its rows arrive from a pipe or terminal."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mtloom.arriving import arriving, batches_of
from mtloom.files import STANDARD_INPUT, copied, display_name, lines_of, open_bytes
from mtloom.formats.delimited import Row, is_quoted, plain_rows, quoted_rows
from mtloom.formats.dialects import Languages
from mtloom.formats.json_lines import json_objects
from mtloom.formats.qe_table import MAX_QE_ROWS, QeTable, TableToScore, read_table_to_score
from mtloom.formats.sides import SideFinder
from mtloom.formats.table import MAX_TITLE_ROWS, OLD_WORKBOOK, WORKBOOK, Table, open_table

Part = tuple[Row, list[Row]]  # a header and rows


def tables_to_score(path: Path, encoding: str, pair: Languages | None) -> Iterator[TableToScore]:
    """A pipe's form is judged by what has come at the first pause after its header."""
    if path.is_file() and path != STANDARD_INPUT:
        yield read_table_to_score(path, encoding, pair)
        return
    batches, name = batches_of(_lines(path, encoding), path, MAX_QE_ROWS), display_name(path)
    first: list[Any] = []
    for batch in batches:
        first += batch
        if isinstance(first[0], bytes):
            with copied(first[0], path) as file:
                yield read_table_to_score(file, encoding, pair)
            return
        with _as_file(first, path) as file:
            header = open_table(file, "utf-8", SideFinder(("src", "mt"), pair, {}).is_header).header
        if header or sum(bool(line.strip()) for line in first) > MAX_TITLE_ROWS:
            break
    with _as_file(first, path) as file:
        found = QeTable.with_header(file, "utf-8", pair)
        parts = _parts(found.table, first, chain.from_iterable(batches), name)
    for header, rows in parts:
        table = Table(name, header, partial(iter, rows), found.table.separator)
        yield QeTable.of(table, (found.columns["src"], found.columns["mt"]), pair, {}).to_score()


def _lines(path: Path, encoding: str) -> Iterator[Any]:
    """Or the bytes of a workbook, which has no lines."""
    with open_bytes(path) as binary:
        if binary.peek(4)[:4] in (WORKBOOK, OLD_WORKBOOK):  # type: ignore[attr-defined]
            yield binary.read()
        yield from lines_of(binary, display_name(path), encoding)


def _as_file(lines: list[str], path: Path) -> AbstractContextManager[Path]:
    return copied("".join(f"{line}\n" for line in lines).encode(), path)


def _parts(table: Table, first: list[str], later: Iterable[str], name: str) -> Iterator[Part]:
    """`table` is that of the `first` lines. The first part has no rows, so work can begin."""
    header = table.header
    assert header
    start, separator = header[0], table.separator
    if not start:
        return _json_parts(header[1], chain(first, later), name)
    rows: Iterable[Row]
    if separator == "\t":
        rows = chain(list(table.rows()), _tab_rows(first[start - 1 :], later, name, len(first) + 1))
    else:
        lines, padded = chain(first[start - 1 :], later), f"{separator} " in first[start - 1]
        rows = islice(quoted_rows(lines, name, separator, start, padded), 1, None)
    return ((header, batch) for batch in chain([[]], arriving(rows, MAX_QE_ROWS)))


def _json_parts(keys: list[str], lines: Iterable[str], name: str) -> Iterator[Part]:
    for batch in chain([[]], arriving(json_objects(lines, name), MAX_QE_ROWS)):
        keys = list(dict.fromkeys(chain(keys, *(cells for _, cells in batch))))
        yield (0, keys), [(at, [cells.get(key, "") for key in keys]) for at, cells in batch]


def _tab_rows(first: list[str], later: Iterable[str], name: str, start: int) -> Iterator[Row]:
    """Each line is judged with the header, until one shows that quote marks are text."""
    is_text = any('"' in line for line in first) and not is_quoted(first.copy)
    for number, line in enumerate(later, start):
        is_text = is_text or ('"' in line and not is_quoted([first[0], line].copy))
        if is_text or '"' not in line:
            yield from plain_rows([line], number)
        else:
            yield from quoted_rows([line], name, "\t", number)
