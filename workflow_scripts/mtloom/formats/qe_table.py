"""QE tables, from a data folder or for `mtloom estimate`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mtloom.errors import UserError
from mtloom.formats.contents import is_number, mostly
from mtloom.formats.delimited import filled
from mtloom.formats.dialects import Languages
from mtloom.formats.headings import (
    ENGINE_PREFIX,
    FEATURE_PREFIX,
    OWN_LABELS,
    SPELLINGS,
    Named,
    is_metadata,
    places,
    spelling,
)
from mtloom.formats.qe_records import Record, qe_records
from mtloom.formats.row_languages import row_direction
from mtloom.formats.sides import SideFinder
from mtloom.formats.table import Table, open_table

MAX_QE_ROWS = 5_000_000
_FOR_SCORING = ("src", "mt", "pseudo_pe", FEATURE_PREFIX)


@dataclass(frozen=True)
class TableToScore:
    header: list[str]
    rows: list[list[str]]
    """The cells of every row below the header, padded or cut to its width."""
    records: list[Record | None]
    """Each row's `src`, `mt`, and perhaps `pseudo_pe` and `features`. None if it has no text."""
    separator: str
    """A tab for JSON lines and xlsx."""


def read_table_to_score(
    path: Path, encoding: str = "utf-8", pair: Languages | None = None
) -> TableToScore:
    """With `pair`, the header may name languages."""
    return QeTable.with_header(path, encoding, pair).to_score()


@dataclass(frozen=True)
class QeTable:
    table: Table
    pair: Languages | None
    columns: dict[str, int]
    """The place of each column that is read. That of `label` is chosen by `with_label`."""

    @classmethod
    def open(
        cls, path: Path, encoding: str, pair: Languages | None, named: Named, peek: bool = False
    ) -> QeTable:
        finder = SideFinder(("src", "mt"), pair, named)
        table, sides = finder.find(open_table(path, encoding, finder.is_header, peek))
        if len(sides) < 2:
            raise _no_header(table)
        return cls.of(table, (sides[0], sides[1]), pair, named)

    @classmethod
    def with_header(cls, path: Path, encoding: str, pair: Languages | None) -> QeTable:
        found = cls.open(path, encoding, pair, {})
        if not found.table.header:  # one that is taken for a row would shift every score
            raise _no_header(found.table)
        return found

    @classmethod
    def of(
        cls, table: Table, sides: tuple[int, int], pair: Languages | None, named: Named
    ) -> QeTable:
        columns = {"src": sides[0], "mt": sides[1]}
        for role in SPELLINGS.keys() - {"source", "target", "src", "mt", "label"}:
            if (at := _place(table, named.get(role, ()), SPELLINGS[role])) is not None:
                columns[role] = at
        for at, cell in enumerate(table.names):
            for prefix in (ENGINE_PREFIX, FEATURE_PREFIX):
                if cell.lower().startswith(prefix) and (name := cell[len(prefix) :]):
                    _place(table, (), [cell])
                    columns[prefix + name] = at
        return cls(table, pair, columns)

    def to_score(self) -> TableToScore:
        table = self.table
        columns = {name: at for name, at in self.columns.items() if name.startswith(_FOR_SCORING)}
        columns = {name: at for name, at in columns.items() if not name.startswith(ENGINE_PREFIX)}
        rows = held(table.rows(), table.name)
        texts = {number: _named(table, columns, number, cells) for number, cells in filled(rows)}
        texts = {number: row for number, row in texts.items() if (row["src"] + row["mt"]).strip()}
        for number, cells in rows:  # a repeated header has no numbers, but it keeps its place
            if number in texts and [cell.strip() for cell in cells] == table.names:
                texts[number] |= {name: "0" for name in columns if name.startswith(FEATURE_PREFIX)}
        parsed = qe_records(list(texts.values()), list(texts), lambda _: table.name)
        records, width = dict(zip(texts, parsed, strict=True)), len(table.names)
        return TableToScore(
            table.names,
            [(cells + [""] * width)[:width] for _, cells in rows],
            [records.get(number) for number, _ in rows],
            table.separator,
        )

    def with_label(self, named: Named) -> QeTable:
        table, given = self.table, named.get("label", ())
        if table.header:
            has_pe = "pe" in self.used_columns()
            name = choose_label(table.names, has_pe, given, table.name)
            at = _place(table, (), [name]) if name else None
        elif (at := _place(table, given, ())) is None:
            numeric = self.numeric_columns()
            if len(numeric) > 1:
                raise UserError(
                    f"{table.name}, line {table.head[0][0]}: several columns hold numbers. Add a "
                    "header that calls one `label`, or give its number in `columns.label`."
                )
            at = next(iter(numeric), None)
        return QeTable(table, self.pair, self.columns | ({} if at is None else {"label": at}))

    def used_columns(self) -> set[str]:
        """Less those of the truth and the pseudo-PE that begin empty.

        A blind set is often a copy of the labelled table with its labels left out.
        """
        optional = ("label", "pe", "pseudo_pe", "tags")
        return {
            column
            for column, at in self.columns.items()
            if column not in optional or self.table.column(at) or not self.table.head
        }

    def numeric_columns(self) -> list[int]:
        """Those that are not read, and do not just number the rows."""
        table, found = self.table, []
        for at in range(max((len(cells) for _, cells in table.head), default=0)):
            cells, name = table.column(at), "".join(table.names[at : at + 1])
            is_whole = all(cell.isdecimal() for cell in cells)
            counts = is_whole and (at < self.columns["src"] or _rises(cells))
            if mostly(cells, is_number) and not (counts or is_metadata(name)):
                found.append(at)
        return [at for at in found if at not in self.columns.values()]

    def numbered_records(self) -> tuple[list[tuple[int, Record]], int]:
        """And how many rows are left out, because they state another language pair."""
        table, rows = self.table, held(self.table.body(), self.table.name)
        count = len(rows)
        if self.pair and (direction := row_direction(table.names, self.pair)):
            rows = [row for row in rows if direction(row[1]) == 1]
        cells = {number: _named(table, self.columns, number, row) for number, row in rows}
        records = qe_records(list(cells.values()), list(cells), lambda _: table.name)
        return list(zip(cells, records, strict=True)), count - len(rows)


def choose_label(names: Sequence[str], has_pe: bool, given: Sequence[str], place: str) -> str:
    """Which of a set's columns or files is its label. Post-edits go before a campaign's scores."""
    usual = [names[at] for name in SPELLINGS["label"] for at in places(names, [name])]
    if chosen := places(names, given):
        return names[chosen[0]]
    if usual and any(not name.isdecimal() for name in given):
        raise UserError(
            f"{place} has no column {' or '.join(given)}, which `columns.label` names. Add one of "
            f"its own to that setting: {', '.join(usual)}."
        )
    return next((name for name in usual if not has_pe or spelling(name) in OWN_LABELS), "")


def held[Item](rows: Iterable[Item], name: str) -> list[Item]:
    kept = list(islice(rows, MAX_QE_ROWS + 1))
    if len(kept) > MAX_QE_ROWS:
        raise UserError(f"{name} has more than {MAX_QE_ROWS:,} rows. Split it.")
    return kept


def _place(table: Table, given: Sequence[str], usual: Sequence[str]) -> int | None:
    if not table.header:
        width = max((len(cells) for _, cells in table.head), default=0)
        numbers: Iterator[int] = (int(name) for name in given if name.isdecimal())
        return next((number - 1 for number in numbers if 0 < number <= width), None)
    found = places(table.names, [*given, *usual])
    if len(found) > 1:
        raise UserError(
            f"{table.name}, line {table.header[0]}: two columns are called "
            f"{table.names[found[0]]}. Rename or remove one."
        )
    return next(iter(found), None)


def _rises(cells: list[str]) -> bool:
    numbers = [float(cell) for cell in cells]
    return len(numbers) > 4 and numbers == sorted(set(numbers))


def _named(table: Table, columns: dict[str, int], number: int, cells: list[str]) -> dict[str, str]:
    line, first = table.header or table.head[0]
    if len(cells) <= max(columns.values()) or any(map(str.strip, cells[len(first) :])):
        raise UserError(
            f"{table.name}, line {number}: {len(cells)} cells, but line {line} has {len(first)}. "
            f"Give the row every column, and look for a line break or a {table.separator!r} "
            "inside a cell."
        )
    return {column: cells[at] for column, at in columns.items()}


def _no_header(table: Table) -> UserError:
    first = table.names or (table.head[0][1] if table.head else [])
    return UserError(
        f"{table.name}, line 1: no header with the columns `src` and `mt`; the table begins "
        f"{table.separator.join(first)[:60]!r}. Name the columns on the first line, separated by "
        "tabs, commas or semicolons: src, mt, and any of pe, label, pseudo_pe, group."
    )
