"""The model folder of a fine-tuned transformers model: its own files, and our `model.json`."""

from pathlib import Path
from typing import TYPE_CHECKING

from mtloom.files import read_if_whole
from mtloom.links import reuse
from mtloom.model_folder import MANIFEST, TRANSFORMERS, read_manifest, write_manifest
from mtloom.settings.nmt import Search

if TYPE_CHECKING:
    from mtloom.engines.pretrained import Pretrained
    from mtloom.training.device import Device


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


def is_tuned(folder: Path) -> bool:
    return (read_if_whole(folder / MANIFEST) or {}).get("engine") == TRANSFORMERS


def open_tuned(folder: Path, device: Device) -> Pretrained:
    from mtloom.engines.pretrained import Pretrained

    stored = read_manifest(folder, "translation")
    search = Search(**stored["search"])
    return Pretrained(folder, stored["src"], stored["tgt"], search, device, **stored["told"])
