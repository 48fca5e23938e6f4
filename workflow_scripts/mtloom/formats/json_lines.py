"""JSON lines, as a table whose columns are the objects' keys."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from mtloom.errors import UserError
from mtloom.formats.delimited import Row

LIST_SUFFIX = "[]"
_LINE_BREAK = re.compile("\r?\n")
_SURROGATE = re.compile("[\0\ud800-\udfff]")
_START = re.compile(r'\s*(\[\s*)?\{\s*("[^"]*"\s*:|$)|\s*\[\s*$')


def begins_json(line: str) -> bool:
    return _START.match(line) is not None


def json_keys(lines: Iterable[str], name: str) -> list[str]:
    return list({key: None for _, cells in json_objects(lines, name) for key in cells})


def json_rows(lines: Iterable[str], name: str, keys: list[str]) -> Iterator[Row]:
    for number, cells in json_objects(lines, name):
        yield number, [cells.get(key, "") for key in keys]


def json_objects(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(lines, 1):
        try:
            entry = json.loads(line) if line.strip() else {}
            cells = dict(_cells(entry, "")) if isinstance(entry, dict) else None
        except ValueError, RecursionError:
            cells = None
        if cells is None:
            raise UserError(
                f"{name}, line {number}: {line[:40]!r} is not one complete JSON object. Put each "
                "record on a line of its own, with no brackets or commas around it."
            )
        if "\\u" in line and any(map(_SURROGATE.search, [*cells, *cells.values()])):
            raise UserError(
                f"{name}, line {number}: a \\u escape gives NUL or half a character. Remove it."
            )
        yield number, cells


def _cells(entry: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in entry.items():
        if isinstance(value, list) and (len(value) == 1 or key == "tags"):
            value = " ".join(map(str, value))
        if isinstance(value, str):
            yield prefix + key, _LINE_BREAK.sub(" ", value)
        elif isinstance(value, dict):  # Hugging Face keeps the languages under `translation`
            inner = {"translation": "", "features": "feature."}.get(key, f"{key}.")
            yield from _cells(value, prefix + inner)
        elif isinstance(value, list):
            yield prefix + key + LIST_SUFFIX, json.dumps(value, ensure_ascii=False)
        else:
            yield prefix + key, "" if value is None else json.dumps(value)
