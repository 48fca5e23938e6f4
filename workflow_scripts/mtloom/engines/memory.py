"""Translating each sentence once, however often a job is run or interrupted.

A memory is a folder of append-only files `CODE.PART.ROUND.txt`, with a line
`KEY CHECKSUM "translation"` for each sentence. A job that must translate afresh begins a round,
and later rounds win. Version 0.2.0 wrote `CODE.PART.txt`, with no checksums.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import xxhash

from mtloom.engine import Engine, with_progress
from mtloom.locks import holding
from mtloom.progress import log

KEY_BYTES = 32
CHECKSUM_BYTES = 8
UNCHECKED_ROUND = -1

Vet = Callable[[str, str], str | None]


def translate_once(
    lines: Sequence[str],
    start: Callable[[], Engine],
    memory: Path,
    part: str,
    code: str | None,
    afresh: str | None = None,
    vet: Vet = lambda sentence, translation: translation,
    doing: str = "translating",
) -> list[str]:
    """Translate `lines`, starting the engine only if `memory` lacks some of them.

    A job writes only its own `part` and reads all parts that its `code` made (None: any code),
    but none from before the time `afresh`. `vet` corrects or rejects what has no checksum.
    A line that the engine leaves out comes back empty, and the next job tries it again.
    """
    keys = [_key(line) for line in lines]
    wanted = {key: line for key, line in zip(keys, lines, strict=True) if line.strip()}
    name = f"{code or 'any'}.{part}"
    with holding(memory / f"{name}.txt"):
        rounds = _rounds(memory, code, since=int(afresh or UNCHECKED_ROUND))
        known = _recall(rounds, wanted, vet)
        missing = [line for key, line in wanted.items() if key not in known]
        log.info(f"{doing.capitalize()} {len(missing)} sentences; {len(known)} are remembered.")
        if missing:
            with (memory / f"{name}.{afresh or max([0, *rounds])}.txt").open("a+b") as file:
                _drop_torn_line(file)
                for ready in with_progress(start(), missing, doing):
                    entries = {_key(sentence): text for sentence, text in ready.items()}
                    _append(file, entries)
                    known.update(entries)
                if afresh:  # or an earlier round would stand in for what the engine left out
                    _append(file, dict.fromkeys(key for key in wanted if key not in known))
    return [known.get(key, "") for key in keys]


def _key(sentence: str) -> bytes:
    return xxhash.xxh3_128_hexdigest(sentence.encode()).encode()


def _entry(key: bytes, quoted: bytes) -> bytes:
    return b"%s %s %s\n" % (key, xxhash.xxh32_hexdigest(key + quoted).encode(), quoted)


def _quoted(translation: str | None) -> bytes:
    return json.dumps(translation, ensure_ascii=False).encode()


def _append(file: BinaryIO, entries: Mapping[bytes, str | None]) -> None:
    file.write(b"".join(_entry(key, _quoted(text)) for key, text in entries.items()))
    file.flush()
    os.fsync(file.fileno())


def _rounds(memory: Path, code: str | None, since: int) -> dict[int, list[Path]]:
    rounds = defaultdict(list)
    for path in sorted(memory.glob(f"{code or '*'}.*.txt")):
        last = path.stem.split(".", 2)[2:]
        number = int(last[0]) if last and last[0].isdecimal() else UNCHECKED_ROUND
        if number >= since:
            rounds[number].append(path)
    return rounds


def _recall(rounds: dict[int, list[Path]], wanted: dict[bytes, str], vet: Vet) -> dict[bytes, str]:
    """The last round that has a sentence decides, even if its line is damaged."""
    known: dict[bytes, str] = {}
    for number, paths in sorted(rounds.items()):
        found: dict[bytes, str] = {}
        for key, line in _lines(paths, wanted):
            known.pop(key, None)
            if number != UNCHECKED_ROUND:
                text = _checked(key, line)
            elif (text := _unchecked(key, line)) is not None:
                text = vet(wanted[key], text)
            if text is not None:
                found[key] = text
        known |= found
    return known


def _lines(paths: list[Path], wanted: dict[bytes, str]) -> Iterator[tuple[bytes, bytes]]:
    for path in paths:
        with path.open("rb") as file:
            yield from ((key, line) for line in file if (key := line[:KEY_BYTES]) in wanted)


def _checked(key: bytes, line: bytes) -> str | None:
    quoted = line[KEY_BYTES + CHECKSUM_BYTES + 2 : -1]
    return json.loads(quoted) if line == _entry(key, quoted) else None


def _unchecked(key: bytes, line: bytes) -> str | None:
    with suppress(ValueError):
        text = json.loads(line[KEY_BYTES:].decode())
        if isinstance(text, str) and line == b"%s %s\n" % (key, _quoted(text)):
            return text
    return None


def _drop_torn_line(file: BinaryIO) -> None:
    """A job killed while writing leaves a line without its end."""
    file.seek(0)
    file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
