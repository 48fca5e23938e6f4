"""Reading a job's log as it grows. Unlike the job's stream, it also comes from a cluster's node."""

import re
from contextlib import suppress
from pathlib import Path

from mtloom.steps.job_log import WARNING

_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ")
_BAR = re.compile(r"\[[\d:]+<([\d:]+),")  # tqdm's [elapsed<remaining, rate]


class JobLog:
    def __init__(self, path: Path) -> None:
        self.path, self.latest = path, ""
        self.due = 0.0
        """When its last progress bar will be full."""
        self._earlier, self._read = self._modified(), 0

    def follow(self, now: float) -> list[str]:
        """Take in the new lines, and return those that warn."""
        warnings = []
        for line in self._new_lines():
            if stamp := _STAMP.match(line):
                self.latest = line[stamp.end() :]
                warnings += [self.latest] * self.latest.startswith(WARNING)
            if bar := _BAR.search(line):
                parts = reversed(bar[1].split(":"))
                self.due = now + sum(int(part) * 60**place for place, part in enumerate(parts))
        return warnings

    def _new_lines(self) -> list[str]:
        """An earlier run's log stays until the job leaves the queue, and a new try replaces it."""
        with suppress(OSError), self.path.open("rb") as file:
            if self._modified() != self._earlier:
                start = file.seek(self._read if self._read <= file.seek(0, 2) else 0)
                whole = b"".join(file.read().rpartition(b"\n")[:2])
                self._read = start + len(whole)
                return whole.decode(errors="replace").splitlines()
        return []

    def _modified(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_mtime_ns
        return None
