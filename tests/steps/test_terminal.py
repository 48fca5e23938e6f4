"""What a run shows. test_machine.py and test_shuffled_labels.py see it in real runs."""

import io
import logging
import os

import pytest
from rich.console import Console

from mtloom.progress import curve_point, log
from mtloom.steps.curves import with_curves
from mtloom.workflow.terminal.forecast import Forecast
from mtloom.workflow.terminal.job_log import JobLog
from mtloom.workflow.terminal.progress import Progress
from mtloom.workflow.terminal.summaries import score_tables

STAMP = "2026-01-02 03:04:05 "


def test_a_log_is_read_in_whole_lines_and_an_earlier_runs_is_not(tmp_path):
    path = tmp_path / "job.log"
    path.write_text(f"{STAMP}Warning: old\n")
    os.utime(path, (0, 0))
    followed = JobLog(path)
    assert followed.follow(0) == []
    path.write_text(f"{STAMP}translation:  5% 4/80 [00:10<1:02:03, 1 updates/s]\n{STAMP}Warn")
    assert (followed.follow(100), followed.due) == ([], 100 + 3723)
    with path.open("a") as file:
        file.write("ing: 新\nA library's Warning: x\n")
    assert (followed.follow(0), followed.follow(0)) == (["Warning: 新"], [])
    path.write_text(f"{STAMP}Warning: next try\n")
    assert followed.follow(0) == ["Warning: next try"]


def test_the_time_left_by_hand():
    forecast = Forecast(["read"] * 2 + ["train"] * 4 + ["score"], long={"train"})
    assert str(forecast) == "time left unknown"
    for job in (1, 2):
        forecast.start(job, "read")
    forecast.spend(4)
    for job in (1, 2):
        forecast.end(job, is_typical=True)
    assert str(forecast) == "at least 0:00:10 left"  # five more jobs, of 2 s or more

    for job in (3, 4):
        forecast.start(job, "train")
        forecast.running[job].left = 40
    forecast.spend(20)
    assert str(forecast) == "about 0:01:42 left"  # 40 s, a second pair of 60 s, and the score
    for job in (3, 4):
        forecast.end(job, is_typical=False)
    assert str(forecast) == "at least 0:00:06 left"


@pytest.mark.parametrize("seconds", [100, 30 * 86400])
def test_a_log_gets_few_lines_however_long_the_run(seconds):
    progress, lines = Progress(total=1000), []
    began = progress._began
    progress.start(0, "train", {}, [])
    for progress.done in range(1000):
        progress.follow(began + seconds * (progress.done / 1000) ** 3)
        lines += filter(None, [progress.line_if_due()])
    assert 5 < len(lines) <= 35


def test_a_terminal_shows_a_line_a_job_and_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    progress = Progress(total=20)
    for job in range(10):
        progress.start(job, "train", {}, [f"logs/red.{job}.log"])
    (tmp_path / "logs/red.0.log").write_text(f"{STAMP}[/bold] {'x' * 200}\n")
    progress.follow(progress._began + 61)
    Console(file=(screen := io.StringIO()), width=80).print(progress.picture())
    heading, first, *_, last = lines = screen.getvalue().splitlines()
    assert "0:01:01, 0 of 20 jobs" in heading and first.startswith("  [red.0] [/bold] xx")
    assert (len(lines), last) == (10, "  and 2 more")


def test_scores_are_tabulated_by_measure(tmp_path):
    rows = {
        "qe_a": "system\tsplit\tpearson\na\tdev\t0.5\na\ttest\t-0.25\n",
        "nmt_b": "system\tsplit\tbleu\tchrf\nb\ttest\t40.00\t1\n",
        "qe_blind": "\n",
        "qe_c": "system\tsplit\tpearson\nc\ttest\t0.75\n",
    }
    for name, text in rows.items():
        (tmp_path / f"{name}.tsv").write_text(text)
    assert list(score_tables([tmp_path / f"{name}.tsv" for name in rows])) == [
        *("", "Pearson  dev   test", "  qe_a   0.5  -0.25", "  qe_c         0.75"),
        *("", "BLEU      test", "  nmt_b  40.00"),
    ]


def test_tensorboard_reads_the_curves_of_a_resumed_training(tmp_path, monkeypatch, caplog):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    caplog.set_level(logging.INFO, log.name)

    def train(update):
        log.info("No point.")
        log.info("A point.", extra=curve_point("tuning", update, 1 / update, "dev BLEU", update))

    for update in (2, 4):
        monkeypatch.setattr(log, "handlers", [])
        with_curves(train, tmp_path, update=update)
    read = events.EventAccumulator(str(tmp_path)).Reload()
    assert [(x.step, x.value) for x in read.Scalars("tuning/loss")] == [(2, 0.5), (4, 0.25)]
    assert [x.value for x in read.Scalars("tuning/dev BLEU")] == [2, 4]
