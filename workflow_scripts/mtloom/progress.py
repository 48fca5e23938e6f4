"""Messages and progress bars, on standard error."""

import logging
import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger("mtloom")
# tqdm's own lock starts a process to watch it, which warns of a leak if Snakemake exits abruptly.
tqdm.set_lock(threading.RLock())


class _LogLines:
    """A stream that turns each drawing of a bar into one line of the log."""

    def write(self, text: str) -> None:
        if text.strip():
            log.info(text.strip())

    def flush(self) -> None:
        pass


def curve_point(stage: str, update: int, loss: float, measure: str, score: float) -> dict[str, Any]:
    """The `extra` of a message about a validation, from which TensorBoard's curves are made."""
    return {"curve": (update, {f"{stage}/loss": loss, f"{stage}/{measure}": score})}


def duration(seconds: float) -> str:
    total = round(seconds)
    return f"{total // 3600}:{total // 60 % 60:02}:{total % 60:02}"


def progress(
    items: Iterable[Any] | None,
    description: str,
    unit: str,
    total: int | None = None,
    done: int = 0,
) -> tqdm:
    """Progress with a time estimate, shown once the work has taken a moment.

    A command alone on a terminal draws a bar. Jobs share their terminal and have a log file,
    so they print a whole line now and then.
    """
    shared = any(isinstance(handler, logging.FileHandler) for handler in log.handlers)
    common: dict[str, Any] = {"desc": description, "unit": f" {unit}", "total": total}
    if sys.stderr.isatty() and not shared:
        return tqdm(items, initial=done, delay=1, dynamic_ncols=True, **common)
    lines: dict[str, Any] = {"file": _LogLines(), "ncols": 0, "position": 0, "miniters": 1}
    return tqdm(items, initial=done, delay=3, mininterval=10, maxinterval=60, **lines, **common)
