"""Turning Snakemake's log records into what a person wants to see."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from rich.console import Console
from rich.live import Live
from snakemake_interface_logger_plugins.common import LogEvent

from mtloom.progress import duration
from mtloom.steps.job_log import FOLLOWED
from mtloom.workflow.terminal import summaries
from mtloom.workflow.terminal.progress import Progress

SECONDS_APART = 0.5
NOTHING_TO_DO, CTRL_C, REFUSAL = "Nothing to be done", "Terminating processes", "mtloom: "
# Of what Snakemake says in passing during a run, these tell why it waits or stops.
NEWS = (NOTHING_TO_DO, CTRL_C, "Will exit", "Waiting at most", "Trying to restart")
STEP = "-m mtloom step"
# A step's whole command, and three sentences that add nothing.
NOISE = (STEP, "Exiting because a job execution failed", "Assuming unrestricted", "is extended by")


class Terminal:
    """`receive` and `close` are called by the logger's threads, and `begin` by the workflow's."""

    def __init__(self, settings: Any, in_full: Callable[[logging.LogRecord], str]) -> None:
        self.workflow: Any = None
        """Given by our Snakefile's hooks, and by no other."""
        self._in_full, self._is_quiet = in_full, bool(settings.quiet)
        self._console = Console(
            stderr=True, force_terminal=sys.stderr.isatty(), no_color=settings.nocolor or None
        )
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._progress, self._said = Progress(), set[str]()
        self._is_a_run = self._is_stopping = False
        self._lock, self._closed = threading.RLock(), threading.Event()

    def begin(self) -> None:
        os.environ[FOLLOWED] = "1"
        with self._lock:
            self._progress = Progress.of(list(self.workflow.dag.needrun_jobs()))
            if not self._is_quiet:
                self._say(summaries.plan(self.workflow.dag))
                if self._console.is_interactive:
                    self._live.start()
        threading.Thread(target=self._keep_up, daemon=True).start()

    def receive(self, record: Any) -> None:
        with self._lock:
            match getattr(record, "event", None):
                case LogEvent.WORKFLOW_STARTED:
                    self._is_a_run = True
                case LogEvent.JOB_INFO:
                    self._follow()
                    job = record.jobid, record.rule_name, record.wildcards, record.log
                    self._progress.start(*job)
                case LogEvent.JOB_FINISHED:
                    self._follow()
                    self._progress.end(record.job_id, failed=False)
                case LogEvent.JOB_ERROR:
                    self._fail(record)
                case LogEvent.PROGRESS:
                    self._progress.done, self._progress.total = record.done, record.total
                    if record.done == record.total:
                        self._finish(f"Done in {duration(self._progress.elapsed)}.")
                case _:
                    self._pass_on(record)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._live.stop()

    def _pass_on(self, record: logging.LogRecord) -> None:
        text = self._in_full(record)
        if any(noise in text for noise in NOISE):
            return
        if text.startswith(NOTHING_TO_DO):
            self._finish(text)
        elif record.levelno >= logging.WARNING:
            self._say_once(text, text, "red" if record.levelno > logging.WARNING else "yellow")
        elif text.startswith(NEWS) or not (self._is_a_run or self._is_quiet):
            self._is_stopping |= text.startswith(CTRL_C)
            self._say([text])

    def _fail(self, record: Any) -> None:
        """At once, since the run may go on for hours. `hooks.explain_failure` has the last word."""
        self._follow()
        if record.jobid not in self._progress.logs:  # Snakemake repeats each failure at its end
            return
        name, log = self._progress.logs[record.jobid]
        self._progress.end(record.jobid, failed=True)
        if self._is_stopping:
            self._say([f"[{name}] Stopped. Run the same command to continue."])
        elif STEP in (record.shellcmd or ""):
            refusal = log.latest.removeprefix(REFUSAL) if log.latest.startswith(REFUSAL) else None
            cause = (refusal or record.rule_msg or "It crashed or was killed.").strip()
            self._say([f"[{name}] Failed: {cause}", *(f"  {x}" for x in record.log)], "red")
        else:
            self._say([self._in_full(record)], "red")

    def _finish(self, verdict: str) -> None:
        self.close()
        self._say([verdict, *(summaries.results(self.workflow.dag) if self.workflow else ())])

    def _keep_up(self) -> None:
        while not self._closed.wait(SECONDS_APART):
            with self._lock:
                self._follow()
                if self._live.is_started:
                    self._live.update(self._progress.picture(), refresh=True)
                elif not self._is_quiet and (line := self._progress.line_if_due()):
                    self._say([line])

    def _follow(self) -> None:
        for job, warning in self._progress.follow(time.monotonic()):
            self._say_once(warning, f"[{job}] {warning}", "yellow")

    def _say_once(self, gist: str, text: str, style: str) -> None:
        """Each fold and member would repeat the same warning."""
        if gist not in self._said:
            self._said.add(gist)
            self._say([text], style)

    def _say(self, lines: Iterable[str], style: str | None = None) -> None:
        self._console.out("\n".join(lines), style=style, highlight=False)
