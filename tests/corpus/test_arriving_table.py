import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from mtloom.errors import UserError
from mtloom.formats.arriving_table import tables_to_score
from mtloom.formats.qe_table import read_table_to_score

TABLES = {
    "tsv": ["id\tsrc\tmt\n", "1\tTea\tTee\n", "\n", '2\t"Hi," he said\tx\n', '3\t"a, b"\tc\n'],
    "quoted tsv": ["src\tmt\n", '"Say ""hi"""\tx\n', '"a, b"\tc\n'],
    "csv": ["Title\nmt;src;pseudo_pe\r\n", 'a;"two\nlines";b\r\n', ";;\r\n", "c;d;e\r\n"],
    "padded csv": ["src, mt, feature.p\n", 'a, "b, c", 0.5\n', "d, e, 1\n"],
    "jsonl": ['{"src": "a", "mt": "b", "id": 1}\n', "\n", '{"mt": "c", "src": "d"}\n'],
}


@pytest.fixture
def pipe():
    """Its tables, and its other end."""
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb", buffering=0) as writer:
        yield tables_to_score(Path(f"/dev/fd/{reading}"), "utf-8", None), writer
    os.close(reading)


def rows_of(tables):
    return [row for x in tables for row in zip(x.rows, x.records, strict=True)]


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("at_first", [1, 2, 9])
def test_each_row_comes_before_the_next_is_written_and_as_from_a_file(
    pipe, tmp_path, form, at_first
):
    (tables, writer), texts, found = pipe, TABLES[form], []
    (tmp_path / "file").write_text("".join(texts))
    whole = read_table_to_score(tmp_path / "file")
    writes = ["".join(texts[:at_first]), *texts[at_first:]]
    for still_to_write, text in zip(reversed(range(len(writes))), writes, strict=True):
        writer.write(text.encode())
        while not found or len(rows_of(found)) < len(whole.rows) - still_to_write:
            found.append(next(tables))
    writer.close()
    assert rows_of([*found, *tables]) == rows_of([whole])
    assert all(part.header == whole.header for part in found)


def test_a_key_that_comes_late_is_read(pipe):
    tables, writer = pipe
    writer.write(b'{"src": "a", "mt": "b"}\n')
    assert [next(tables).rows for _ in range(2)] == [[], [["a", "b"]]]
    writer.write(b'{"pseudo_pe": "e", "src": "c", "mt": "d"}\n')
    assert next(tables).records == [{"src": "c", "mt": "d", "pseudo_pe": "e"}]


@pytest.mark.parametrize(("content", "line"), [(b"", 1), (b"a\tb\n", 1), (b"src,mt\na,b\nc\n", 3)])
def test_a_fault_is_named_by_the_pipe_and_the_line(pipe, content, line):
    tables, writer = pipe
    writer.write(content)
    writer.close()
    with pytest.raises(UserError, match=rf"^/dev/fd/\d+, line {line}:"):
        list(tables)


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["mt", "src"], ["a", "b"]):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("content", [lambda: gzip.compress(b"mt,src\na,b\n"), workbook])
def test_standard_input_may_be_packed_or_a_workbook(content):
    code = (
        "from pathlib import Path; from mtloom.formats.arriving_table import tables_to_score;"
        "print([x for t in tables_to_score(Path('-'), 'utf-8', None) for x in t.records])"
    )
    done = subprocess.run([sys.executable, "-c", code], input=content(), capture_output=True)
    assert done.stdout.decode().strip() == "[{'src': 'b', 'mt': 'a'}]"
