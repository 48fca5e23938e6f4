"""How a job ended. The job leaves a note, because Snakemake learns only that it failed."""

import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from mtloom.errors import UserError
from mtloom.steps.state import STATE, job_key

TERMINATED = bytes([signal.SIGTERM])
CRASHED = bytes([255])  # the number of no signal


class Crash(UserError):
    """A process of the job crashed or was killed. Unlike a mistake, that is worth another try."""


@dataclass(frozen=True)
class Ending:
    """With no field set, the job crashed or was killed, as for using too much memory."""

    stopped: bool
    """It was told to stop: by a time limit, by pre-emption or by a person."""
    message: str
    """Its UserError."""
    crashed: bool = False
    """The message is that of a Crash."""


def ending_file(outputs: Iterable[str]) -> Path:
    return STATE / "endings" / job_key(outputs)


def read_ending(outputs: Iterable[str]) -> Ending | None:
    """None if the job's step never began."""
    if not (path := ending_file(outputs)).exists():
        return None
    signals, _, message = path.read_bytes().partition(b"\0")
    return Ending(TERMINATED in signals, message.decode(errors="replace"), CRASHED in signals)


@contextmanager
def noting_ending(outputs: Iterable[str]) -> Iterator[None]:
    """The note is a byte for each signal received and for a Crash, then NUL and any message."""
    path = ending_file(outputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    note = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK, 0o666)
    # Python writes those bytes at once, even inside a long C call or under a step's own handler.
    signal.set_wakeup_fd(note)
    stop_on_termination()
    os.register_at_fork(after_in_child=_restore_signals)
    try:
        yield
        path.unlink(missing_ok=True)
    except (UserError, OSError) as error:
        remedy = ". Fix that and run the command again: it will continue."
        message = str(error) + (remedy if isinstance(error, OSError) else "")
        with suppress(OSError):  # the error may be a full disk
            mark = CRASHED if isinstance(error, Crash) else b""
            os.write(note, mark + b"\0" + message.encode(errors="replace"))
        raise UserError(message) from error
    finally:
        _restore_signals()
        os.close(note)


def stop_on_termination() -> None:
    """Make SIGTERM an error, so that the step cleans up."""
    signal.signal(signal.SIGTERM, _stop)


def _stop(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # SLURM sends it twice
    raise UserError("Stopped by a signal. Run again to continue.")


def _restore_signals() -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
