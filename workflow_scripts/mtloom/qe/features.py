"""What a frozen predictor computes, kept on disk for every epoch, fold and row of the table."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.lib.format import open_memmap
from torch import Tensor

from mtloom.files import read_records
from mtloom.job import Job
from mtloom.qe.columns import read_columns
from mtloom.qe.compact_states import MOST_EXACT_ROWS, CompactStates
from mtloom.qe.models.joint import UNKNOWN, JointTexts
from mtloom.qe.models.kinds import open_predictor
from mtloom.qe.models.predictor import Allocate
from mtloom.qe.models.xlmr import Xlmr
from mtloom.qe.word_labels import gold_characters
from mtloom.settings.qe import PredictorKind
from mtloom.settings.training import Precision
from mtloom.training.batches import Ragged
from mtloom.training.device import job_device
from mtloom.training.weights import place_model

_JOINT = ("starts", "edits", "words", "gross")


def compute_features(
    *,
    kind: PredictorKind,
    predictor: Path,
    frozen_layers: int | None,
    rows: list[Path],
    pseudo_pe: list[Path],
    truths: Sequence[Path] = (),
    pooled: bool = True,
    precision: Precision,
    features: Path,
    job: Job,
) -> None:
    """For the pseudo post-edits if there are any; else for sources and translations.

    `pooled` adds each text's vector, which the estimator first trains on. The joint model reads
    all texts as one, and has its words labelled by `truths`.
    """
    device = job_device(job, precision)
    model = open_predictor(kind, predictor, frozen_layers)
    place_model(model, device)
    texts = read_columns(rows, pseudo_pe)
    features.mkdir()

    def stored(column: str, compute: Callable[[Allocate], Ragged]) -> Ragged:
        values = features / f"{column}.values.npy"
        on_disk = partial(array_on_disk, values)
        is_large = len(texts["src"]) > MOST_EXACT_ROWS
        inputs = compute(partial(CompactStates.empty, on_disk) if is_large else on_disk)
        if isinstance(inputs.values, CompactStates):
            np.save(features / f"{column}.moments.npy", inputs.values.moments)
        elif not values.exists():
            np.save(values, inputs.values)
        np.save(features / f"{column}.places.npy", np.stack([inputs.starts, inputs.lengths]))
        return inputs

    if kind == "joint":
        assert isinstance(model, Xlmr)
        joined = JointTexts.of(model, *texts.values())
        stored("joint", partial(model.run_frozen, joined.ids, device))
        known = [record for path in truths for record in read_records(path)]
        words = joined.of_pieces(
            list(map(gold_characters, texts["mt"], known, strict=True)), UNKNOWN
        )
        arrays = (
            joined.starts,
            joined.edits.values,
            words.values,
            np.array(["gross" in x for x in known]),
        )
        for name, values in zip(_JOINT, arrays, strict=True):
            np.save(features / f"{name}.npy", values)
        return
    source = model.inputs("src", texts["src"], device) if model.reads_source else None
    for column in ("pseudo_pe",) if pseudo_pe else ("src", "mt"):
        inputs = stored(column, partial(model.inputs, column, texts[column], device))
        if pooled:
            vectors = model.vectors(inputs if column == "src" else source, inputs, device)
            np.save(features / f"{column}.vectors.npy", vectors.numpy())


def load_inputs(folders: list[Path]) -> dict[str, Ragged]:
    """Each column's inputs to the trainable layers."""
    return {
        column: Ragged(_values(folder, column), *np.load(folder / f"{column}.places.npy"))
        for column, folder in _columns(folders)
    }


def _values(folder: Path, column: str) -> Any:
    values = np.asarray(np.load(folder / f"{column}.values.npy", mmap_mode="r"))
    moments = folder / f"{column}.moments.npy"
    return CompactStates.load(values, moments) if moments.exists() else values


def load_vectors(folders: list[Path]) -> Tensor:
    """[columns, rows, width]"""
    vectors = [np.load(folder / f"{column}.vectors.npy") for column, folder in _columns(folders)]
    return torch.from_numpy(np.stack(vectors))


def load_joint(folder: Path) -> list[np.ndarray]:
    """Where each translation starts; each piece's edit and label; which rows are gross errors."""
    return [np.load(folder / f"{name}.npy") for name in _JOINT]


def _columns(folders: list[Path]) -> list[tuple[str, Path]]:
    places = product(("joint", "src", "mt", "pseudo_pe"), folders)
    return [(name, folder) for name, folder in places if (folder / f"{name}.values.npy").exists()]


def array_on_disk(path: Path, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    array = open_memmap(path, "w+", dtype, shape)
    # Writing to a hole of a mapped file on a full disk kills the process with no message.
    with path.open("r+b") as file:
        file.seek(array.offset)
        for start in range(0, array.nbytes, 1 << 24):
            file.write(bytes(min(1 << 24, array.nbytes - start)))
    return array
