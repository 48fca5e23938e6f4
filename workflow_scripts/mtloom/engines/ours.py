"""Steps that translate files with our own models."""

from functools import partial
from pathlib import Path

from mtloom.cores import allowed_cores
from mtloom.engine import Engine
from mtloom.engines.memory import translate_once
from mtloom.files import read_lines, write_lines
from mtloom.hashing import digest_path, digest_value
from mtloom.job import Job
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision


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
    lines = list(read_lines(text))
    part = digest_value(lines[:1])[:8]  # jobs for other texts would otherwise wait for one file

    def start() -> Engine:
        from mtloom.nmt.translator import Translator
        from mtloom.training.device import job_device

        device = job_device(job, precision)
        translator = Translator(model, search=search, seed=seed, device=device)
        # Text takes a core nearly as long as sampling takes a GPU. On a CPU, no core is spare.
        return partial(translator, workers=min(2, allowed_cores() // 2) if device.is_gpu else 0)

    memories = job.memories
    memory = memories.folder("nmt", [digest_path(model), search, seed, precision])
    write_lines(
        translation, translate_once(lines, start, memory, part, memories.code, memories.afresh)
    )
