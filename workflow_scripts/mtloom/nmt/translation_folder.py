"""A translation model folder: one model or an ensemble, with all that it needs.

model.json              the format, the members' architectures, the longest input, the search,
                        the checksums
source/  target/        each side's language, unit, vocabulary and merges
member-N.safetensors    the weights, in fp32
training-pairs.safetensors      only if the search follows fuzzy matches
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from torch import Tensor

from mtloom.errors import UserError
from mtloom.links import reuse
from mtloom.model_folder import TRANSFORMERS, read_manifest, write_manifest
from mtloom.nmt.fuzzy_matches import KeptPairs
from mtloom.nmt.model import TranslationModel
from mtloom.settings.nmt import Architecture, Search
from mtloom.text.piece_table import PieceTable
from mtloom.training.weights import load_weights, require_finite, save_weights, skip_initialisation


@dataclass(frozen=True)
class Member:
    architecture: Architecture
    weights: Path | dict[str, Tensor]

    def tensors(self) -> dict[str, Tensor]:
        return load_weights(self.weights) if isinstance(self.weights, Path) else self.weights


@dataclass(frozen=True)
class TranslationFolder:
    source: PieceTable
    target: PieceTable
    members: list[Member]
    max_length: int
    """Longer input is translated in parts."""
    search: Search = field(default_factory=Search)
    """How its row was decoded."""
    seed: int = 1
    """Behind that search's draws, if it samples."""
    pairs: KeptPairs | None = None

    @classmethod
    def open(cls, *folders: Path) -> Self:
        """The members of all `folders`, which share their vocabularies. The rest is the first's."""
        manifests = [read_manifest(folder, "translation") for folder in folders]
        for folder, manifest in zip(folders, manifests, strict=True):
            if manifest.get("engine") == TRANSFORMERS:
                raise UserError(f"{folder} is a transformers model, and this needs one of ours.")
        source, target = (PieceTable.load(folders[0] / side) for side in ("source", "target"))
        for folder in folders[1:]:
            require_vocabularies(folder, source, target, owner=f"{folders[0]}")
        members = [
            Member(Architecture(**sizes), folder / f"member-{number}.safetensors")
            for folder, manifest in zip(folders, manifests, strict=True)
            for number, sizes in enumerate(manifest["members"], 1)
        ]
        max_length = min(manifest["max_length"] for manifest in manifests)
        search, seed = Search(**manifests[0].get("search", {})), manifests[0].get("seed", 1)
        has_pairs = manifests[0].get("pairs")
        pairs = KeptPairs.load(folders[0], source.vocabulary) if has_pairs else None
        return cls(source, target, members, max_length, search, seed, pairs)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.source.save(folder / "source")
        self.target.save(folder / "target")
        for number, member in enumerate(self.members, 1):
            path = folder / f"member-{number}.safetensors"
            if isinstance(member.weights, Path):
                reuse(member.weights, path)
            else:
                save_weights(path, member.weights)
        if self.pairs:
            self.pairs.save(folder)
        # Models trained from this folder are known by its bytes, so an unused key stays out.
        unused = {key for key in ("mbr", "match_weight") if not getattr(self.search, key)}
        write_manifest(
            folder,
            "translation",
            members=[member.architecture.model_dump() for member in self.members],
            max_length=self.max_length,
            search=self.search.model_dump(exclude=unused),
            seed=self.seed,
            parameters=sum(x.numel() for m in self.members for x in m.tensors().values()),
            **({"pairs": True} if self.pairs else {}),
        )

    def models(self) -> list[TranslationModel]:
        return [self._model(member) for member in self.members]

    def _model(self, member: Member) -> TranslationModel:
        weights = member.tensors()
        if isinstance(member.weights, Path):
            require_finite(weights.values(), member.weights.parent)
        with skip_initialisation():
            model = TranslationModel(member.architecture, len(self.source), len(self.target))
        model.take_weights(weights)
        return model.eval()


def require_vocabularies(folder: Path, source: PieceTable, target: PieceTable, owner: str) -> None:
    """Equal sizes are not enough: with two entries swapped, the weights mean something else."""
    sides: Sequence[tuple[str, PieceTable]] = (("source", source), ("target", target))
    for side, codec in sides:
        if PieceTable.load(folder / side).digest != codec.digest:
            raise UserError(
                f"{folder} and {owner} have different {side} vocabularies, so they cannot be "
                "used together. Train them from the same prepared text."
            )
