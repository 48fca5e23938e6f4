"""Where a job's messages go."""

import logging
import os
import sys
from pathlib import Path

from mtloom.progress import log

# Set by a run that reads its jobs' logs and shows what matters in them.
FOLLOWED = "MTLOOM_FOLLOWS_LOGS"
WARNING = "Warning: "
ALREADY_DONE = "Already done."


class _Stamped(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        mark = WARNING if record.levelno == logging.WARNING else ""
        return f"{self.formatTime(record, '%F %T')} {mark}{record.message}"


def job_name(log_file: Path) -> str:
    return "/".join(log_file.parts[1:]).removesuffix(".log")


def open_log(log_file: Path) -> None:
    log_file.parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(log_file, encoding="utf-8")
    handler.setFormatter(_Stamped())
    if FOLLOWED in os.environ:
        with log_file.open("a") as file:
            os.dup2(file.fileno(), sys.stderr.fileno())  # for what libraries print
        log.handlers = [handler]
    else:
        # Concurrent jobs share the terminal, so each line there names its job.
        name = job_name(log_file).replace("%", "%%")
        log.handlers[0].setFormatter(logging.Formatter(f"[{name}] %(message)s"))
        log.addHandler(handler)
