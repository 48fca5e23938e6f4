"""What all model folders share: a `model.json` with their kind, format and checksums.

Format 1 has no checksums, and no search settings.
"""

import shutil
from pathlib import Path
from typing import Any, Final, Literal

from mtloom.errors import UserError
from mtloom.files import read_json, write_json
from mtloom.hashing import checksums, first_damaged

FORMAT = 2
MANIFEST = "model.json"
# The `engine` of a translation folder that holds a fine-tuned pretrained model.
TRANSFORMERS: Final = "transformers"
Kind = Literal["translation", "estimation", "encoder", "CTranslate2"]


def write_manifest(folder: Path, kind: Kind, **content: Any) -> None:
    """Comes last, when all other files are in place."""
    files = {name: digest for name, digest in checksums(folder).items() if name != MANIFEST}
    write_json(folder / MANIFEST, {"kind": kind, **content, "format": FORMAT, "checksums": files})


def renew_checksums(folder: Path) -> None:
    """For a copy of a model folder in which files were changed on purpose."""
    write_manifest(folder, **read_json(folder / MANIFEST))


def copy_model(folder: Path, kind: Kind, part: str, copied: Path) -> None:
    """The step that takes a user's model folder, or a folder inside it, into the experiment."""
    read_manifest(folder, kind)
    shutil.copytree(folder / part, copied, copy_function=shutil.copyfile)


def read_manifest(folder: Path, kind: Kind, verify: bool = True) -> dict[str, Any]:
    """Refuses a folder that is not as it was written."""
    try:
        manifest = read_json(folder / MANIFEST)
        found_format, found_kind = manifest["format"], manifest["kind"]
        expected = manifest["checksums"] if found_format == FORMAT else {}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{folder} is not a model folder: it has no readable {MANIFEST}. "
            "Models are the folders in results/models."
        ) from error
    if found_format not in range(1, FORMAT + 1):
        raise UserError(f"{folder} has format {found_format}, from a newer mtloom. Upgrade mtloom.")
    if found_kind != kind:
        raise UserError(f"{folder} is a model for {found_kind}, and this needs one for {kind}.")
    if verify and (damaged := first_damaged(folder, expected)):
        raise UserError(
            f"{damaged} is missing or damaged: it does not match its checksum. Copy the whole "
            "model again. In results/models, delete the model's folder and ask snakemake for it."
        )
    return manifest
