"""The one line reader and the one atomic writer."""

import codecs
import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from xopen import xopen

from mtloom.errors import UserError
from mtloom.unpacking import Unpacking

STANDARD_INPUT = Path("-")
MAX_LINE_CHARACTERS = 1_000_000
_BAD_BYTES = "\0\udcff"


def display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """A file's bytes, decompressed if need be. Any failure to read them is the user's to mend."""
    try:
        with _open_packed(path) as packed, xopen(packed, "rb", threads=0) as binary:
            if binary is packed or not packed.seekable() or path == STANDARD_INPUT:
                yield binary
            else:
                yield io.BufferedReader(Unpacking(path, packed, binary), 1 << 16)
    except UserError:
        raise
    except Exception as error:  # each decompressor that xopen may pick has errors of its own
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"{display_name(path)} cannot be read: {reason}.") from error


def _open_packed(path: Path) -> BinaryIO:
    return (
        open(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_INPUT else path.open("rb")
    )


@contextmanager
def copied(content: bytes, path: Path) -> Iterator[Path]:
    """A file with what the pipe `path` gave, to read more than once. Errors still name the pipe."""
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(content)
        copy.flush()
        try:
            yield Path(copy.name)
        except UserError as error:
            raise UserError(str(error).replace(copy.name, display_name(path))) from error


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Stream the records of a file, compressed or not. Only LF or CRLF ends a record."""
    with open_bytes(path) as binary:
        yield from lines_of(binary, display_name(path), encoding)


def lines_of(binary: BinaryIO, name: str, encoding: str) -> Iterator[str]:
    number = 0
    # Bad bytes become a mark that no text holds, so that their line can be named.
    with io.TextIOWrapper(binary, encoding, errors="mtloom-mark", newline="\n") as text:
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if "\0" in line:
                raise UserError(f"{name}, line {number}: {_why_not_text(line, encoding)}")
            if number == 1 and not line.endswith("\n") and line.count("\r") > 1:
                raise UserError(f"{name}, line 1: lines end in CR alone. Save it with LF or CRLF.")
            if len(line) > MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{name}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters. "
                    "Put one segment on each line."
                )
            # Joined files have a byte order mark in the middle too.
            yield line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")


def _why_not_text(line: str, encoding: str) -> str:
    if line.startswith("PK\x03\x04"):
        return "this is a workbook or a zip archive, not text. Save or unpack it as plain text."
    if _BAD_BYTES in line:
        return (
            f"this is not {encoding} text. Name its encoding with the `encoding` setting or "
            "option (gb18030 and utf-16 are common)."
        )
    return (
        "this holds a NUL character (U+0000), which is no part of text. Remove it. If every "
        "second character is one, set `encoding` to utf-16-le or utf-16-be."
    )


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _BAD_BYTES, error.end


codecs.register_error("mtloom-mark", _mark_bad_bytes)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path for a new file or folder, which takes `path`'s place only when complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    remove(partial)
    try:
        yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def text_writer(path: Path) -> Iterator[TextIO]:
    """A new text file, for steps that fill several in one pass."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with text_writer(path) as file:
        file.writelines(f"{line}\n" for line in lines)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_if_whole(path: Path, keys: Iterable[str] = ()) -> dict[str, Any] | None:
    """A JSON object with these keys; None if it is missing or damaged."""
    with suppress(OSError, ValueError):
        content = read_json(path)
        if isinstance(content, dict) and content.keys() >= set(keys):
            return content
    return None


def write_json(path: Path, value: Any) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False, indent=1)])


def read_records(path: Path) -> list[dict[str, Any]]:
    """The objects of a JSON Lines file of ours. One may hold several of the longest lines."""
    with open_bytes(path) as file:
        return [json.loads(line) for line in file]


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    write_lines(path, (json.dumps(record, ensure_ascii=False) for record in records))


def chunks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk
