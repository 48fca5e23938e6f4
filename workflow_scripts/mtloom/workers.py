"""The one pool of worker processes."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any

_work: Callable[[Any], Any]  # Set once in each worker, so that its caches last.


def map_in_order[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[Result]:
    """As `map`, in `workers` processes if that is 2 or more. They start with the first task."""
    if workers < 2:
        yield from map(work, tasks)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _start_worker, (work,)) as pool:
        pending: deque[Future[Result]] = deque()  # The pool's own map would take all tasks at once.
        for task in tasks:
            pending.append(pool.submit(_do_work, task))
            if len(pending) > 2 * workers or pending[0].done():
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def exit_with_parent() -> None:
    """A killed job cannot stop its workers, which would wait for it for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    exit_with_parent()


def _do_work(task: Any) -> Any:
    return _work(task)
