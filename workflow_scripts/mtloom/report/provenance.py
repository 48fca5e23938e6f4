"""How the results were made: time, settings and versions."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mtloom.progress import duration
from mtloom.report.document import Cell, Part, Table
from mtloom.steps.call import step_of
from mtloom.steps.state import current_records
from mtloom.steps.versions import versions_of

UNRECORDED = "not recorded (mtloom 0.2.0 or earlier)"
# Each stage's steps, by how their names begin.
STAGES = {
    "Reading and labelling data": ("corpus.", "sample.", "scoring.labels"),
    "Cleaning": ("cleaning.",),
    "Segmenting": ("text.",),
    "Training translation models": ("nmt.train", "nmt.fairseq"),
    "Translating: sets, synthetic pairs, pseudo post-edits": ("engines.",),
    "Adapting the encoder": ("qe.encoder.adaptation",),
    "Frozen QE features": ("qe.features",),
    "Training QE models": ("qe.runs",),
    "Predicting QE scores": ("qe.inference",),
    "Scores and submissions": ("scoring.", "formats.submission"),
    "Other": ("",),
}


def time_spent(state: Path) -> Part:
    stages = _finished_records(state)
    rows = [_times(name, records) for name, records in stages.items()]
    total = _times("Total", [record for records in stages.values() for record in records])
    rows.append([Cell(cell.text, strong=True) for cell in total])
    text = (
        "The jobs behind this experiment's files, with their interrupted tries. Jobs that ran "
        "side by side are added up. GPU time is a job's time multiplied by its GPUs."
    )
    header = ["Stage", "Jobs", "Time", "GPU time"]
    return Part("Time", text, [Table("Hours, minutes and seconds", header, "nrrr", rows)])


def settings_used(settings: Mapping[str, Any]) -> Part:
    text = "Only a folder's last name is shown. Addresses and speed settings are left out."
    return Part("Settings", text, facts=list(_groups("", settings)))


def versions(state: Path) -> Part:
    facts = []
    for name, records in _finished_records(state).items():
        found = {x for record in records for x in record.get("versions", [UNRECORDED])}
        facts.append((name, ", ".join(sorted(found, key=str.lower))))
    facts.append(("The figures on this page", ", ".join(versions_of({"sacrebleu", "numpy"}))))
    return Part("Versions", "The libraries that each stage used.", facts=facts)


def _finished_records(state: Path) -> dict[str, list[dict[str, Any]]]:
    """By stage."""
    stages = defaultdict(list)
    for record in current_records(state):
        stage = next(name for name, starts in STAGES.items() if step_of(record).startswith(starts))
        if record["finished"]:
            stages[stage].append(record)
    return {name: stages[name] for name in STAGES if name in stages}


def _times(name: str, records: list[dict[str, Any]]) -> list[Cell]:
    times = (duration(sum(x[key] for x in records)) for key in ("seconds", "gpu_seconds"))
    return [Cell(text) for text in (name, f"{len(records):,}", *times)]


def _groups(name: str, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each group of settings by its dotted name, with its values on one line."""
    values = {key: value for key, value in settings.items() if not isinstance(value, dict)}
    if values:
        shown = (f"{key}: {json.dumps(x, ensure_ascii=False)}" for key, x in values.items())
        yield name or "general", ", ".join(shown)
    for key, group in settings.items():
        if key not in values:
            yield from _groups(f"{name}.{key}".removeprefix("."), group)
