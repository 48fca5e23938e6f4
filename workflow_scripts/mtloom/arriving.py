"""The reader of filter commands, which answer a line when it comes."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue

from mtloom.files import STANDARD_INPUT, chunks, read_lines

_PAUSE_SECONDS = 0.02  # A writer that is silent for this long may be waiting for its answer.
_PATIENCE_SECONDS = 1.0  # Nor does a line wait longer for a writer that never pauses.


def arriving_lines(path: Path, encoding: str, size: int) -> Iterator[list[str]]:
    return batches_of(read_lines(path, encoding), path, size)


def batches_of[T](lines: Iterable[T], path: Path, size: int) -> Iterator[list[T]]:
    """Up to `size` lines at a time: full batches from a file, and from a pipe what has come."""
    is_file = sys.stdin.seekable() if path == STANDARD_INPUT else path.is_file()
    return chunks(lines, size) if is_file else arriving(lines, size)


def arriving[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    """A thread waits for the items, so at most `size` more gather while a batch is worked on."""
    queue: Queue[T | Exception] = Queue(size)

    def take_in() -> None:
        try:
            for item in items:
                queue.put(item)
            queue.put(StopIteration())
        except Exception as error:
            queue.put(error)

    threading.Thread(target=take_in, daemon=True).start()
    while True:
        item = queue.get()
        batch, deadline = [], time.monotonic() + _PATIENCE_SECONDS
        with suppress(Empty):
            while not isinstance(item, Exception):
                batch.append(item)
                if len(batch) == size:
                    break
                item = queue.get(time.monotonic() < deadline, _PAUSE_SECONDS)
        if batch:
            yield batch
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            raise item
