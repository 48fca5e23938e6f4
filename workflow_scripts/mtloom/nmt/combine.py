"""Steps that make a model folder from others: averaging, ensembling, and adding a search."""

from dataclasses import replace
from pathlib import Path

from mtloom.errors import UserError
from mtloom.files import read_json
from mtloom.nmt.fuzzy_matches import KeptPairs
from mtloom.nmt.pairs import Corpus
from mtloom.nmt.translation_folder import Member, TranslationFolder
from mtloom.settings.nmt import Search
from mtloom.training.weights import mean_weights


def ensemble(members: list[Path], model: Path) -> None:
    TranslationFolder.open(*members).save(model)


def assemble(
    *,
    members: list[Path],
    search: Search | None,
    chosen: Path | None = None,
    seed: int,
    model: Path,
) -> None:
    """A row's model, which keeps the search that the row is scored with, or that dev has chosen."""
    search = Search(**read_json(chosen)) if chosen else search or Search()
    folder = TranslationFolder.open(*members)
    pairs = folder.pairs if search.match_weight else None
    replace(folder, search=search, seed=seed, pairs=pairs).save(model)


def keep_pairs(plain: Path, source: Path, target: Path, model: Path) -> None:
    """The model with these encoded training pairs, for a search that follows fuzzy matches."""
    folder = TranslationFolder.open(plain)
    pairs = KeptPairs.choose(Corpus.side(source), Corpus.side(target), folder.source.vocabulary)
    replace(folder, pairs=pairs).save(model)


def average(checkpoints: list[Path], model: Path) -> None:
    """The mean of the weights of all members of `checkpoints`."""
    folder = TranslationFolder.open(*checkpoints)
    architecture = folder.members[0].architecture
    if any(member.architecture != architecture for member in folder.members):
        raise UserError(
            f"{', '.join(map(str, checkpoints))} differ in architecture: no mean exists."
        )
    mean = mean_weights([member.tensors() for member in folder.members])
    replace(folder, members=[Member(architecture, mean)]).save(model)
