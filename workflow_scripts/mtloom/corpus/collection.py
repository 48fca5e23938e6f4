"""The sets of one language pair, as the splits that rules ask for."""

from collections.abc import Sequence
from pathlib import Path

from mtloom.corpus.names import ONLY, in_path, set_kind, split_of_sets
from mtloom.corpus.parallel_sets import ParallelSet
from mtloom.corpus.qe_sets import QeSet
from mtloom.corpus.segment_sets import CcmtSet
from mtloom.errors import UserError
from mtloom.formats.headings import ENGINE_PREFIX, FEATURE_PREFIX, RAW_SCORES, Z_SCORES, spelling


class Collection[Set: (ParallelSet, QeSet)]:
    """`train` is all training sets merged, `dev` is always there, and each test set is a split."""

    def __init__(self, folder: Path, sets: Sequence[Set], blind: Sequence[str]) -> None:
        self.folder = folder
        self._train: list[Set] = [each for each in sets if set_kind(each.name) == "train"]
        self.training_sets = [each.name for each in self._train]
        self._held_out: dict[str, Set] = {
            each.name: each for each in sets if set_kind(each.name) != "train"
        }
        self.dev_is_drawn = "dev" not in self._held_out
        self.splits = ["dev", *sorted(self._held_out.keys() - {"dev"})]
        self.blind = [split for split in self.splits if split in blind]
        self.scored = [split for split in self.splits if split not in blind]

    def named(self, split: str) -> str:
        """A split's own name, given that or the one in paths."""
        names = (*self.splits, *self.training_sets)
        return next((name for name in names if in_path(name) == split), split)

    def sets(self, split: str) -> list[Set]:
        """The sets that a split is read from."""
        split = self.named(split)
        if split == "train" or (split == "dev" and self.dev_is_drawn):
            return self._train
        if split.startswith(ONLY):
            names = {ONLY + name for name in split.removeprefix(ONLY).split("+")}
            return [each for each in self._train if split_of_sets([each.name]) in names]
        if split not in self._held_out:
            raise UserError(
                f"{self.folder} has no set {split!r}. Its splits are: {', '.join(self.splits)}."
            )
        return [self._held_out[split]]

    def files(self, split: str) -> list[Path]:
        """All files that reading the split opens."""
        return [path for each in self.sets(split) for path in each.files.values()]


class ParallelCollection(Collection[ParallelSet]):
    def __init__(self, folder: Path, sets: Sequence[ParallelSet], src: str, tgt: str) -> None:
        self.src, self.tgt = src, tgt
        for each in sets:
            each.require_both_sides()
        usable = [each for each in sets if src in each.languages]
        super().__init__(
            folder, usable, [each.name for each in usable if tgt not in each.languages]
        )

    def source_xml(self, split: str) -> Path | None:
        """The CCMT source file whose ids a submission for this split repeats."""
        found = self._held_out.get(self.named(split))
        if isinstance(found, CcmtSet) and found.direction[0] == self.src:
            return found.files["src.xml"]
        return None


class QeCollection(Collection[QeSet]):
    def __init__(self, folder: Path, sets: Sequence[QeSet]) -> None:
        self.src = sets[0].pair[0]
        for each in sets:
            each.require_labels()
        super().__init__(folder, sets, [each.name for each in sets if not each.is_labelled])
        _require_one_scale([each for each in sets if set_kind(each.name) != "test"])

    def files(self, split: str) -> list[Path]:
        """A dev set is drawn from all training sets, so reading one of them opens the others."""
        return super().files("train" if self.dev_is_drawn and split.startswith(ONLY) else split)

    def has(self, split: str, column: str) -> bool:
        """Whether some rows have "pe", "label" or "tags"; whether all rows have "pseudo_pe"."""
        found = [column in each.columns for each in self.sets(split)]
        return all(found) if column == "pseudo_pe" else any(found)

    def features(self, split: str) -> list[str]:
        """The numeric columns that all sets of the split have."""
        shared = set.intersection(*(each.columns for each in self.sets(split)))
        features = (column for column in shared if column.startswith(FEATURE_PREFIX))
        return sorted(column.removeprefix(FEATURE_PREFIX) for column in features)

    def other_engines(self, split: str = "train") -> list[str]:
        """The further engines whose translations the training data holds."""
        columns = {column for each in self.sets(split) for column in each.columns}
        engines = (column for column in columns if column.startswith(ENGINE_PREFIX))
        return sorted(column.removeprefix(ENGINE_PREFIX) for column in engines)


def _require_one_scale(sets: Sequence[QeSet]) -> None:
    """A campaign gives HTER, raw scores and z-scores side by side. A model can learn only one."""
    names = {spelling(each.label_name): each for each in sets if not each.named.get("label")}
    by_scale = {(name in Z_SCORES, name in RAW_SCORES): each for name, each in names.items()}
    if len(by_scale) > 1:
        first, second, *_ = by_scale.values()
        raise UserError(
            f"{first.path} is labelled by `{first.label_name or 'pe'}`, and {second.path} by "
            f"`{second.label_name or 'pe'}`. If these are on one scale, list both in the setting "
            "`columns.label`. If not, remove one set."
        )
