"""A user's table with further columns, as TSV, CSV or JSON lines."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TextIO

from mtloom.errors import UserError

_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*(?:[eE][-+]?\d+)?\s*")


class TableWriter:
    """Writes a table that comes in parts."""

    def __init__(self, form: str, file: TextIO) -> None:
        self.form, self.file = form, file
        self.names: list[str] = []

    def write(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        names = _distinct(header)
        if self.form == "jsonl":
            records = (dict(zip(names, row, strict=True)) for row in rows)
            self.file.writelines(json.dumps(x, ensure_ascii=False) + "\n" for x in records)
            return
        if not self.names:
            self.names, rows = names, chain([names], rows)
        if new := [name for name in names if name not in self.names]:
            raise UserError(
                f"The key `{new[0]}` first comes after the header was printed. Give the first "
                "record every key, read from a file, or use --format jsonl."
            )
        lines = (list(map(_cell, row)) for row in rows)
        if self.form == "csv":
            csv.writer(self.file).writerows(lines)
        else:
            self.file.writelines(
                "\t".join(re.sub("[\t\r\n]", " ", x) for x in line) + "\n" for line in lines
            )


def _cell(value: Any) -> str:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def _distinct(header: Sequence[str]) -> list[str]:
    """A name that comes again gets a number, so that no column is lost."""
    names: list[str] = []
    for name in header:
        others = (f"{name}_{number}" for number in range(2, len(header) + 2))
        names.append(next(x for x in chain([name], others) if x not in names))
    return names
