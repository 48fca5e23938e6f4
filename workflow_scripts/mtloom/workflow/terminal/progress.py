"""A run's progress: redrawn on a terminal, and in a log a few lines however long it takes."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Group
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from mtloom.progress import duration
from mtloom.steps.job_log import ALREADY_DONE, job_name
from mtloom.workflow.terminal.forecast import Forecast
from mtloom.workflow.terminal.job_log import JobLog

MOST_JOBS_SHOWN = 8
LEAST_SECONDS_APART = 10
LINES_BY_JOBS = 15


@dataclass
class Progress:
    forecast: Forecast = field(default_factory=Forecast)
    done: int = 0
    total: int = 0

    def __post_init__(self) -> None:
        self.logs: dict[int, tuple[str, JobLog]] = {}
        self._began = self._now = time.monotonic()
        self._last_line = (0.0, 0)

    @classmethod
    def of(cls, jobs: list[Any]) -> Progress:
        kinds = [_kind(job.rule.name, job.wildcards) for job in jobs]
        trainings = {x for x, job in zip(kinds, jobs, strict=True) if job.output.get("curve")}
        return cls(Forecast(kinds, trainings), total=len(jobs))

    @property
    def elapsed(self) -> float:
        return self._now - self._began

    def start(self, job: int, rule: str, wildcards: Any, logs: list[str]) -> None:
        self.forecast.start(job, _kind(rule, wildcards))
        path = Path(logs[0] if logs else "")
        self.logs[job] = job_name(path) if logs else rule, JobLog(path)

    def end(self, job: int, failed: bool) -> None:
        if job in self.logs:
            _, log = self.logs.pop(job)
            self.forecast.end(job, is_typical=not failed and log.latest != ALREADY_DONE)

    def follow(self, now: float) -> list[tuple[str, str]]:
        """Catch up with the clock and the logs. Returns new warnings, each after its job's name."""
        self.forecast.spend(now - self._now)
        self._now, warnings = now, []
        for job, (name, log) in self.logs.items():
            warnings += [(name, warning) for warning in log.follow(now)]
            self.forecast.running[job].left = max(0, log.due - now)
        return warnings

    def line_if_due(self) -> str | None:
        """One is due when the time has doubled, or a further part of the jobs is done."""
        then, part = self._last_line
        now = self.elapsed, LINES_BY_JOBS * self.done // max(self.total, 1)
        is_news = now[0] >= 2 * then or now[1] > part
        if not (self.logs and is_news and now[0] - then >= LEAST_SECONDS_APART):
            return None
        self._last_line = now
        (name, log), *others = self.logs.values()
        more = f" (and {len(others)} more)" if others else ""
        return f"{self._status()}. [{name}] {log.latest}".rstrip() + more

    def picture(self) -> Group:
        heading = Table.grid(padding=(0, 1))
        heading.add_row(ProgressBar(self.total or None, self.done, width=24), self._status())
        lines = [f"  [{name}] {log.latest}" for name, log in self.logs.values()]
        if len(lines) > MOST_JOBS_SHOWN:
            lines[MOST_JOBS_SHOWN:] = [f"  and {len(lines) - MOST_JOBS_SHOWN} more"]
        return Group(heading, *(Text(x, no_wrap=True, overflow="ellipsis") for x in lines))

    def _status(self) -> str:
        return f"{duration(self.elapsed)}, {self.done} of {self.total} jobs, {self.forecast}"


def _kind(rule: str, wildcards: Any) -> tuple[str, str | None]:
    return rule, wildcards.get("kind")
