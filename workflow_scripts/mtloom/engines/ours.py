"""Steps that translate files with our own models."""

from functools import partial
from pathlib import Path

from mtloom.cores import allowed_cores
from mtloom.engines.engine import Engine
from mtloom.engines.memory import translate_once
from mtloom.engines.shards import owner
from mtloom.files import read_lines, write_lines
from mtloom.hashing import digest_path, digest_value
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision
from mtloom.steps.job import Job


def translate_text(
    *,
    model: Path,
    text: Path,
    search: Search,
    seed: int,
    precision: Precision,
    share: tuple[int, int] = (0, 1),
    shard: tuple[int, int] = (0, 1),
    translation: Path,
    job: Job,
) -> None:
    """Translate `text`; or only the lines of model `share[0]` of `share[1]`, and of one `shard`."""
    mine = (share[0], shard[0])
    lines = [x for x in read_lines(text) if owner(x, share[1], shard[1], seed) == mine]
    # Jobs for different sets would otherwise wait for one file.
    part = f"{shard[0]}-of-{shard[1]}" if shard[1] > 1 else digest_value(lines[:1])[:8]

    def start() -> Engine:
        from mtloom.nmt.translator import Translator
        from mtloom.training.device import job_device

        device = job_device(job, precision)
        translator = Translator(model, search=search, seed=seed, device=device)
        # Text takes a core nearly as long as sampling takes a GPU. On a CPU, no core is spare.
        return partial(translator, workers=min(2, allowed_cores() // 2) if device.is_gpu else 0)

    memory = job.memory("nmt", [digest_path(model), search.model_dump(), seed, precision])
    write_lines(translation, translate_once(lines, start, memory, part, job.code))
