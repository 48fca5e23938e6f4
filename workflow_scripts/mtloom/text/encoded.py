"""A corpus as ids, memory-mapped."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from mtloom.files import atomic, chunks, read_json, write_json

_IDS, _OFFSETS, _FORMAT = "ids.bin", "offsets.bin", "format.json"


class Sentences:
    """Sentence i is `ids[offsets[i] : offsets[i + 1]]`, without an end-of-sentence id."""

    def __init__(self, ids: np.ndarray, offsets: np.ndarray) -> None:
        self.ids = ids
        self.offsets = offsets

    @classmethod
    def load(cls, folder: Path) -> Sentences:
        dtype = read_json(folder / _FORMAT)["dtype"]
        return cls(_mapped(folder / _IDS, dtype), _mapped(folder / _OFFSETS, "<i8"))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        index = range(len(self))[index]
        return self.ids[self.offsets[index] : self.offsets[index + 1]]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)


def write_sentences(folder: Path, id_lists: Iterable[Sequence[int]], vocabulary_size: int) -> None:
    dtype = "<u2" if vocabulary_size <= 1 << 16 else "<i4"
    with atomic(folder) as partial:
        write_json(partial / _FORMAT, {"dtype": dtype})
        with (partial / _IDS).open("wb") as ids, (partial / _OFFSETS).open("wb") as offsets:
            ends = np.zeros(1, "<i8")
            offsets.write(ends.tobytes())
            for chunk in chunks(id_lists, 1000):
                ends = ends[-1] + np.cumsum([len(sentence) for sentence in chunk], dtype="<i8")
                offsets.write(ends.tobytes())
                ids.write(np.fromiter(chain.from_iterable(chunk), dtype).tobytes())


def _mapped(path: Path, dtype: str) -> np.ndarray:
    if not path.stat().st_size:  # An empty file cannot be mapped.
        return np.empty(0, dtype)
    return np.asarray(np.memmap(path, dtype, "r"))  # A plain array is quicker to slice.
