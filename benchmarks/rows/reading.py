"""Reading each format at a usual size, and at ten times that."""

import csv
import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import openpyxl

from benchmarks.bench import Bench
from benchmarks.table import Figure
from mtloom.corpus.data_folder import DataFolder
from mtloom.files import write_lines

USUAL_ROWS = 20_000

Pairs = list[tuple[str, str]]


def _lines(stem: Path, pairs: Pairs) -> None:
    for side, lang in enumerate(("en", "zh")):
        write_lines(stem.with_suffix(f".{lang}"), (pair[side] for pair in pairs))


def _delimited(stem: Path, pairs: Pairs, suffix: str, separator: str) -> None:
    with stem.with_suffix(suffix).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(_rows(pairs))


def _json_lines(stem: Path, pairs: Pairs) -> None:
    header, *rows = _rows(pairs)
    records = (dict(zip(header, row, strict=True)) for row in rows)
    write_lines(stem.with_suffix(".jsonl"), (json.dumps(x, ensure_ascii=False) for x in records))


def _workbook(stem: Path, pairs: Pairs) -> None:
    book = openpyxl.Workbook(write_only=True)
    deque(map(book.create_sheet().append, _rows(pairs)), maxlen=0)
    book.save(stem.with_suffix(".xlsx"))


def _rows(pairs: Pairs) -> list[tuple[object, ...]]:
    return [("id", "en", "zh", "label"), *((n, *x, n % 9 / 8) for n, x in enumerate(pairs))]


def _marked_up(stem: Path, pairs: Pairs, suffix: str, start: str, entry: str, end: str) -> None:
    entries = (entry.format(n=n, en=en, zh=zh) for n, (en, zh) in enumerate(pairs))
    write_lines(stem.with_suffix(suffix), [start, *entries, end])


def _sgml(stem: Path, pairs: Pairs) -> None:
    for suffix, text in (".src.en.sgm", "{en}"), (".ref.zh.sgm", "{zh}"):
        _marked_up(
            stem, pairs, suffix, '<doc docid="d">', f'<seg id="{{n}}">{text}</seg>', "</doc>"
        )


WRITERS: dict[str, Callable[[Path, Pairs], None]] = {
    "lines": _lines,
    "tsv": partial(_delimited, suffix=".tsv", separator="\t"),
    "csv": partial(_delimited, suffix=".csv", separator=","),
    "jsonl": _json_lines,
    "xlsx": _workbook,
    "tmx": partial(
        _marked_up,
        suffix=".tmx",
        start="<tmx><body>",
        entry='<tu><tuv xml:lang="en"><seg>{en}</seg></tuv>'
        '<tuv xml:lang="zh"><seg>{zh}</seg></tuv></tu>',
        end="</body></tmx>",
    ),
    "xliff": partial(
        _marked_up,
        suffix=".xlf",
        start='<xliff><file source-language="en" target-language="zh"><body>',
        entry='<trans-unit id="{n}"><source>{en}</source><target>{zh}</target>'
        '<alt-trans origin="mt"><target>{zh}</target></alt-trans></trans-unit>',
        end="</body></file></xliff>",
    ),
    "po": partial(
        _marked_up, suffix=".po", start="", entry='msgid "{en}"\nmsgstr "{zh}"\n', end=""
    ),
    "wmt-xml": partial(
        _marked_up,
        suffix=".xml",
        start="<dataset>",
        entry='<doc id="{n}"><src lang="en"><seg id="1">{en}</seg></src>'
        '<ref lang="zh"><seg id="1">{zh}</seg></ref></doc>',
        end="</dataset>",
    ),
    "sgml": _sgml,
}


def reading(bench: Bench, task: str, form: str) -> Iterator[Figure]:
    usual = bench.size(USUAL_ROWS, 50)
    small, large = (_seconds(bench, task, form, count) for count in (usual, 10 * usual))
    figure = f"{small:.2f} s and {large:.2f} s: {large / small:.1f}x"
    measure = f"Read {form} for {task}, {usual:,} and {10 * usual:,} rows"
    yield measure, figure


def _seconds(bench: Bench, task: str, form: str, count: int) -> float:
    """The better of two readings, since the first also loads libraries."""
    (folder := bench.folder("reading") / task / "en-zh").mkdir(parents=True)
    english, chinese = (
        "Room {}, upstairs, has a view of the old harbour.",
        "楼上的{}号房能看到老港口。",
    )
    WRITERS[form](folder / "train", [(english.format(n), chinese.format(n)) for n in range(count)])
    times = []
    for _ in range(2):
        started, data = time.process_time(), DataFolder(folder.parents[1])
        if task == "qe":
            read = len(data.qe_set(("en", "zh"), "train").records())
        else:
            read = sum(1 for _ in data.parallel_set(("en", "zh"), "train").units())
        times.append(time.process_time() - started)
        assert read == count
    return min(times)


ROWS = {form: partial(reading, task="nmt", form=form) for form in WRITERS} | {
    f"qe-{form}": partial(reading, task="qe", form=form) for form in ("tsv", "xliff")
}
