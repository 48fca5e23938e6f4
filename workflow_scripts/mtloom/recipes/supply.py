"""What the data folder and the user's other files offer to one language pair's rows."""

from collections.abc import Callable
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtloom.corpus.collection import Collection, ParallelCollection, QeCollection
from mtloom.corpus.data_folder import DataFolder, Pair
from mtloom.corpus.names import split_of_sets
from mtloom.errors import UserError
from mtloom.model_folder import Kind, read_manifest
from mtloom.recipes.book import REAL, RecipeError, nearest

Broken = AbstractSet[tuple[str, Pair | str]]


class Lack(UserError):
    """A row needs what this pair does not have, so tables go without it."""

    def __init__(self, needs: str, remedy: str = "") -> None:
        super().__init__(remedy or f"It needs {needs}.")
        self.needs = needs


@dataclass(frozen=True)
class Supply:
    folder: DataFolder
    src: str
    tgt: str
    started_in: Path
    broken: Broken
    """The parts of the folder in which `mtloom check` found an error."""

    def parallel(self) -> ParallelCollection:
        pair = (self.src, self.tgt)
        own = pair if pair in self.folder.nmt_pairs() else (self.tgt, self.src)
        if ("nmt", own) in self.broken:
            raise Lack(f"nmt/{'-'.join(own)} without errors")
        needs = f"parallel text in nmt/{self.src}-{self.tgt}"
        return _or_lack(self.folder.has_parallel(*pair), needs, lambda: self.folder.parallel(*pair))

    def qe(self) -> QeCollection:
        pair, name = (self.src, self.tgt), f"qe/{self.src}-{self.tgt}"
        if ("qe", pair) in self.broken:
            raise Lack(f"{name} without errors")
        needs = f"training rows in {name}"
        return _or_lack(self.folder.has_qe(*pair), needs, lambda: self.folder.qe(*pair))

    def require_mono(self, lang: str) -> None:
        if ("mono", lang) in self.broken:
            raise Lack(f"mono/{lang}*.txt without errors")
        needs = f"monolingual text in mono/{lang}.txt"
        _or_lack(self.folder.has_mono(lang), needs, lambda: self.folder.mono(lang))

    def fill(self, text: str) -> str:
        return text.replace("{src}", self.src).replace("{tgt}", self.tgt)

    def model(self, place: str, name: str, kind: Kind) -> tuple[Path, dict[str, Any]]:
        """A model folder of the user's, with its manifest."""
        if not (folder := find(self.fill(name), self.started_in)).is_dir():
            raise Lack(f"the model folder {folder}", f"There is no row or model folder `{folder}`.")
        if folder.resolve().is_relative_to(Path("results").resolve()):
            raise RecipeError(
                f"{place}: a run may replace {folder}. Name its row, or copy the folder."
            )
        try:
            return folder, read_manifest(folder, kind, verify=False)
        except UserError as error:
            raise RecipeError(f"{place}: {error}") from None

    def predictions(self, pattern: str, sets: Collection[Any]) -> dict[str, Path]:
        """Another system's files, for those scored sets that it has one for."""
        name = self.fill(pattern)
        paths = {x: find(name.replace("{split}", x), self.started_in) for x in sets.scored}
        if not (found := {split: path for split, path in paths.items() if path.is_file()}):
            raise Lack(" or ".join(map(str, paths.values())))
        return found


def split_of(names: list[str], sets: Collection[Any]) -> str:
    """The split that holds `real`, or these training sets."""
    for name in names:
        if name != REAL and name not in sets.training_sets:
            needs = f"the set `{name}` in {sets.folder}"
            raise Lack(needs, f"It needs {needs}.{nearest(name, sets.training_sets)}")
    is_all = REAL in names or set(names) == set(sets.training_sets)
    return "train" if is_all else split_of_sets(sorted(set(names)))


def find(name: str, started_in: Path) -> Path:
    """A path from the settings. With `-d`, it may be relative to where the command was typed."""
    path = Path(name).expanduser()
    return started_in / path if not path.exists() and (started_in / path).exists() else path


def _or_lack[Found](is_there: bool, needs: str, get: Callable[[], Found]) -> Found:
    try:
        return get()
    except UserError as error:
        if is_there:
            raise
        raise Lack(needs, str(error)) from None
