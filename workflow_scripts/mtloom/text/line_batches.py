"""Work through large texts a batch of lines at a time, in order, on several cores."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mtloom.cores import allowed_cores
from mtloom.files import read_lines
from mtloom.progress import progress
from mtloom.workers import map_in_order

BATCH_CHARACTERS = 200_000
BYTES_PER_WORKER = 8_000_000  # Less text is done before a worker has started.
MAX_WORKERS = 6  # Each takes about 200 MB.


def batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line) + 1
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def map_batches[T](
    work: Callable[[list[str]], T], texts: list[Path], description: str
) -> Iterator[T]:
    """What `work` makes of each batch. The results do not depend on the number of cores."""
    size = sum(text.stat().st_size for text in texts)
    workers = min(allowed_cores(), MAX_WORKERS, size // BYTES_PER_WORKER)
    return map_in_order(work, _read_with_progress(texts, size, description), workers)


def _read_with_progress(texts: list[Path], size: int, description: str) -> Iterator[list[str]]:
    with progress(None, description, "kB", total=size // 1000) as bar:
        done = 0
        for batch in batches(line for text in texts for line in read_lines(text)):
            yield batch
            done += len("".join(batch).encode()) + len(batch)
            bar.update(done // 1000 - bar.n)
