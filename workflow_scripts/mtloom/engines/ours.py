"""Steps that translate files with our own models."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtloom.cores import allowed_cores
from mtloom.engine import Engine, count_changed_numbers
from mtloom.engines.memory import translate_once
from mtloom.engines.translator import Translator
from mtloom.files import read_lines, write_lines
from mtloom.hashing import digest_path, digest_value
from mtloom.job import Job
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision

if TYPE_CHECKING:
    from mtloom.training.device import Device


def translate_text(
    *,
    model: Path,
    text: Path,
    search: Search | None = None,
    seed: int,
    precision: Precision,
    translation: Path,
    job: Job,
) -> None:
    def start(device: Device) -> Translator:
        return Translator(model, search=search, seed=seed, device=device)

    identity = [digest_path(model), search, seed, precision]
    translate_file(text, translation, start, identity, precision, job)


def translate_file(
    text: Path,
    translation: Path,
    start: Callable[[Device], Translator],
    identity: list[Any],
    precision: Precision,
    job: Job,
) -> None:
    """The translator starts only for lines that the memory of its `identity` lacks."""
    lines = list(read_lines(text))
    part = digest_value(lines[:1])[:8]  # jobs for other texts would otherwise wait for one file

    def engine() -> Engine:
        from mtloom.training.device import job_device

        device = job_device(job, precision)
        # Text takes a core nearly as long as sampling takes a GPU. On a CPU, no core is spare.
        return partial(start(device), workers=min(2, allowed_cores() // 2) if device.is_gpu else 0)

    memories = job.memories
    memory = memories.folder("nmt", identity)
    translations = translate_once(lines, engine, memory, part, memories.code, memories.afresh)
    count_changed_numbers(lines, translations, logging.INFO)  # not a fault of the run
    write_lines(translation, translations)
