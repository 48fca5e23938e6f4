"""gettext's PO files. polib parses them a part at a time, so that they are streamed."""

import gettext
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mtloom.errors import UserError
from mtloom.files import read_lines
from mtloom.formats.entries import SOURCE, TARGET, Entry
from mtloom.formats.markup import one_line

_LINES_AT_ONCE = 500
_STRING_LINE = re.compile(r'(?:msg\w+(?:\[\d+\])?\s+)?".*"')


def read_po(path: Path, encoding: str) -> Iterator[Entry]:
    """A fuzzy translation counts as none. A plural entry gives its singular and its plural."""
    header: dict[str, str] = {}
    forms = 0, 1
    for offset, lines in _parts(read_lines(path, encoding), path):
        part = _parse(lines, offset, path)
        if part.metadata and not header:
            header = {key.lower(): value for key, value in part.metadata.items()}
            forms = _plural_forms(header.get("plural-forms", ""))
        source, target = header.get("x-source-language") or SOURCE, header.get("language") or TARGET
        for entry in part:
            if entry.obsolete or not entry.msgid.strip():
                continue
            pairs = [(entry.msgid, entry.msgstr)]
            if entry.msgid_plural:
                by_form = dict(zip(forms, (entry.msgid, entry.msgid_plural), strict=True))
                pairs = [(text, entry.msgstr_plural.get(at, "")) for at, text in by_form.items()]
            for text, translation in pairs:
                translation = "" if entry.fuzzy else one_line(translation, path)
                texts = {target: [translation], source: [one_line(text, path)]}
                yield Entry(f"line {offset + max(entry.linenum, 1)}", texts)


def _parts(lines: Iterable[str], path: Path) -> Iterator[tuple[int, list[str]]]:
    """Whole entries, after the number of lines before them."""
    part: list[str] = []
    offset, is_complete = 0, False
    for number, raw in enumerate(lines, 1):
        line = " ".join(raw.splitlines()).strip()  # polib would end a line at U+2028
        if line.startswith(("msg", '"')) and not _STRING_LINE.fullmatch(line):
            raise _broken(path, number)  # polib would drop a letter in place of the quote mark
        if line.startswith(("#", "msgctxt", "msgid")):
            if is_complete and len(part) >= _LINES_AT_ONCE:
                yield offset, part
                offset, part = number - 1, []
            is_complete = False
        is_complete |= line.startswith("msgstr")
        part.append(line)
    while part and part[-1][:1] in ("", "#"):  # polib loses the entry before a last comment
        part.pop()
    yield offset, part


def _parse(lines: list[str], offset: int, path: Path) -> Any:
    import polib

    try:
        return polib.pofile("\n".join([*lines, ""]), encoding="utf-8")
    except (OSError, ValueError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise _broken(path, offset + (int(line[1]) if line else 1)) from error


def _plural_forms(declaration: str) -> tuple[int, int]:
    """Which translations are for one thing and for three."""
    try:
        form = gettext.c2py(declaration.partition("plural=")[2].strip("; "))
        return form(1), form(3)
    except ValueError, ArithmeticError:  # a template has a placeholder here
        return 0, 1


def _broken(path: Path, line: int) -> UserError:
    return UserError(
        f"{path}, line {line}: this is not valid in a PO file. Look for a missing quote mark or "
        'msgstr, and write \\" for a quote mark inside text.'
    )
