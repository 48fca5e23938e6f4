"""The model folder of a fine-tuned transformers model: its own files, and our `model.json`."""

from pathlib import Path

from mtloom.links import reuse
from mtloom.model_folder import TRANSFORMERS, write_manifest
from mtloom.settings.nmt import Search


def assemble(
    *,
    weights: Path,
    src: str,
    tgt: str,
    search: Search,
    prefix: str | None,
    languages: dict[str, str] | None,
    model: Path,
) -> None:
    reuse(weights, model)
    told = {"prefix": prefix, "languages": languages}
    facts = {"src": src, "tgt": tgt, "told": told, "search": search.model_dump()}
    write_manifest(model, "translation", engine=TRANSFORMERS, **facts)
