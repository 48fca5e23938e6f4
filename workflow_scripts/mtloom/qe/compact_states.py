"""An encoder's states at 6 bits a number, for training sets that would otherwise fill a disk."""

from pathlib import Path
from typing import Self

import numpy as np

from mtloom.qe.models.predictor import Allocate

# With more rows than this, features are compact.
MOST_EXACT_ROWS = 15_000
LEVELS, BYTES_A_NUMBER = 64, 0.77
_PLACES = np.array([[0], [2], [4]], np.uint8)


class CompactStates:
    """Is written and read as an array [tokens, width] is.

    A few of XLM-R's dimensions are 50 times as large as the rest, and would take all the levels.
    So each batch that is written has its dimensions standardised, and then each token its scale.
    """

    dtype = np.dtype(np.float32)

    def __init__(self, tokens: np.ndarray, moments: list[np.ndarray], width: int) -> None:
        self.tokens, self.shape = tokens, (len(tokens), width)
        self.moments = moments  # for each batch, means and deviations [2, width]

    @classmethod
    def empty(cls, allocate: Allocate, shape: tuple[int, ...], _: object) -> Self:
        length, width = shape
        token = [("codes", np.uint8, (3, -(-width // 4))), ("step", "f4"), ("batch", "i4")]
        return cls(allocate((length,), np.dtype(token)), [], width)

    @classmethod
    def load(cls, tokens: np.ndarray, moments: Path) -> Self:
        stored = np.load(moments)
        return cls(tokens, list(stored), stored.shape[-1])

    def __setitem__(self, places: np.ndarray, states: np.ndarray) -> None:
        states = states.astype(np.float32)
        mean, deviation = states.mean(0), states.std(0) + 1e-6
        standard = (states - mean) / deviation
        step = np.abs(standard).max(1, keepdims=True) / (LEVELS / 2 - 0.5) + 1e-12
        self.tokens["codes"][places] = _packed((standard / step + LEVELS / 2).astype(np.uint8))
        self.tokens["step"][places], self.tokens["batch"][places] = step[:, 0], len(self.moments)
        self.moments.append(np.stack([mean, deviation]))

    def __getitem__(self, places: np.ndarray) -> np.ndarray:
        tokens = self.tokens[places]
        levels = _unpacked(tokens["codes"])[:, : self.shape[1]] - np.float32(LEVELS / 2 - 0.5)
        mean, deviation = np.stack([self.moments[batch] for batch in tokens["batch"]], axis=1)
        return levels * tokens["step"][:, None] * deviation + mean


def _packed(levels: np.ndarray) -> np.ndarray:
    """[n, width] as [n, 3, width / 4]: the last quarter goes into the others' two spare bits."""
    quarters = np.pad(levels, ((0, 0), (0, -levels.shape[1] % 4))).reshape(len(levels), 4, -1)
    return quarters[:, :3] | (quarters[:, 3:] >> _PLACES << 6)


def _unpacked(codes: np.ndarray) -> np.ndarray:
    last = (codes >> 6 << _PLACES).sum(1, np.uint8, keepdims=True)
    return np.concatenate([codes % LEVELS, last], axis=1).reshape(len(codes), -1)
