"""What the two predictors have in common: texts in, and a mean-pooled vector for each text out.

A row has up to three texts, its columns: `src`, `mt` and `pseudo_pe`, always in that order.
Shapes: C columns, B rows, T positions, D width.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mtloom.progress import log, progress
from mtloom.text.spacing import unspace_chinese
from mtloom.text.vocabulary import PAD
from mtloom.training.batches import Ragged, padded_length, token_batches
from mtloom.training.device import Device
from mtloom.training.gpu_memory import in_fitting_parts

Allocate = Callable[[tuple[int, ...], Any], Any]  # a shape and a dtype give an array, or its like


class Predictor(nn.Module, ABC):
    width: int
    max_length: int
    reads_source: bool
    """Whether a translation's vector depends on its source."""

    @abstractmethod
    def tokenize(self, column: str, texts: list[str]) -> list[list[int]]:
        """Each text's ids, with the marks at its ends."""

    @abstractmethod
    def forward(self, inputs: Tensor, present: Tensor) -> Tensor:
        """States [C, B, T, D] from what `inputs` gave, padded. `present` is [C, B, T]."""

    def run_frozen(self, ids: Ragged, device: Device, allocate: Allocate) -> Ragged:
        """Do the part of the work that no training changes."""
        return ids

    def inputs(
        self, column: str, texts: Sequence[str], device: Device, allocate: Allocate = np.empty
    ) -> Ragged:
        """An entry for each text. Equal texts share theirs, which is computed once."""
        numbers: dict[str, int] = {}
        rows = np.array([numbers.setdefault(text, len(numbers)) for text in texts])
        ids = self.tokenize(column, [unspace_chinese(text) for text in numbers])
        if cut := sum(len(ids[row]) > self.max_length for row in rows):
            log.warning(
                "%d rows have `%s` cut to its first %d pieces.", cut, column, self.max_length
            )
        ids = [x[: self.max_length - 1] + x[-1:] if len(x) > self.max_length else x for x in ids]
        return self.run_frozen(Ragged.of(ids), device, allocate).take(rows)

    def pool(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Vectors [C, B, D] in fp32."""
        present = presence(lengths, inputs.size(2))
        return masked_mean(self(inputs, present), present)

    @torch.no_grad()
    def vectors(self, source: Ragged | None, column: Ragged, device: Device) -> Tensor:
        """One column's vectors [B, D] on the CPU, each distinct one computed once."""
        columns = [column]
        if self.reads_source and source is not None and source is not column:
            columns = [source, column]
        identities = np.stack([each.starts for each in columns])
        _, firsts, copies = np.unique(identities, axis=1, return_index=True, return_inverse=True)
        columns = [each.take(firsts) for each in columns]
        vectors = torch.empty(len(firsts), self.width)

        def pool(rows: np.ndarray, inputs: Tensor, lengths: Tensor) -> None:
            vectors[rows] = self.pool(inputs, lengths)[-1].cpu()

        infer_in_batches(pool, columns, device, "predictor")
        return vectors[copies.ravel()]


def presence(lengths: Tensor, positions: int) -> Tensor:
    return torch.arange(positions, device=lengths.device) < lengths[..., None]


def masked_mean(values: Tensor, counted: Tensor) -> Tensor:
    """The mean in fp32 of `values` [..., T, D] where `counted` [..., T]."""
    total = (values * counted[..., None]).sum(-2, dtype=torch.float32)
    return total / counted.sum(-1, keepdim=True).clamp(min=1)


def stack_columns(
    columns: Sequence[Ragged], rows: np.ndarray, fixed_shapes: bool
) -> tuple[Tensor, Tensor]:
    """Inputs [C, B, T, ...] and lengths [C, B]: all of a batch's texts go through in one pass."""
    taken = [column.take(rows) for column in columns]
    lengths = np.stack([column.lengths for column in taken])
    length = padded_length(lengths, fixed_shapes)
    inputs = np.stack([column.padded(length, PAD) for column in taken])
    return torch.from_numpy(inputs), torch.from_numpy(lengths)


def infer_in_batches(
    work: Callable[[np.ndarray, Tensor, Tensor], None],
    columns: Sequence[Ragged],
    device: Device,
    description: str,
) -> None:
    """Call `work` with row numbers, inputs and lengths, in batches of one length or nearly.

    If a batch does not fit in memory, its rows come again in smaller ones.
    """

    def run(rows: np.ndarray) -> None:
        inputs, lengths = stack_columns(columns, rows, fixed_shapes=False)
        work(rows, inputs.to(device.place), lengths.to(device.place))

    sizes = np.max([column.lengths for column in columns], axis=0)
    order = np.argsort(-sizes, kind="stable")
    tokens = (32_768 if device.is_gpu else 1024) // len(columns)
    batches = token_batches(order, sizes[order], tokens)
    with progress(None, description, "tokens", int(sizes.sum())) as bar:
        for rows, _ in in_fitting_parts(run, batches, "The predictor's work on one row"):
            bar.update(int(sizes[rows].sum()))
