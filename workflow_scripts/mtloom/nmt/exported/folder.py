"""An exported model's folder, which CTranslate2 also opens as it is.

model.json              the longest input, the search, the checksums
source/  target/        as in a translation model folder
model.bin  config.json  *_vocabulary.json       CTranslate2's
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Final, Self

from mtloom.errors import UserError
from mtloom.files import read_if_whole
from mtloom.model_folder import MANIFEST, read_manifest, write_manifest
from mtloom.settings.nmt import Search
from mtloom.text.piece_table import PieceTable

KIND: Final = "CTranslate2"
COMPUTE_TYPES = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16", "int8": "int8"}


@dataclass(frozen=True)
class ExportedFolder:
    source: PieceTable
    target: PieceTable
    max_length: int
    search: Search
    seed: int

    @classmethod
    def open(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND)
        source, target = (PieceTable.load(folder / side) for side in ("source", "target"))
        search = Search(**manifest["search"])
        return cls(source, target, manifest["max_length"], search, manifest["seed"])

    def save(self, folder: Path) -> None:
        """Comes after CTranslate2's files."""
        self.source.save(folder / "source")
        self.target.save(folder / "target")
        search = self.search.model_dump()
        write_manifest(folder, KIND, max_length=self.max_length, search=search, seed=self.seed)


def is_exported(folder: Path) -> bool:
    return (read_if_whole(folder / MANIFEST) or {}).get("kind") == KIND


def import_ctranslate2() -> ModuleType:
    try:
        return import_module("ctranslate2")
    except ModuleNotFoundError as error:
        raise UserError(
            "An exported model needs CTranslate2, which is optional. "
            "Install it with: pip install ctranslate2"
        ) from error
