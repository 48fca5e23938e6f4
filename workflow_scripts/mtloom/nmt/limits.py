"""How long a model's input and output can be."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import ndarray
    from torch import Tensor


MAX_POSITIONS = 2048


def longest_translation[Lengths: (ndarray, Tensor)](source_lengths: Lengths) -> Lengths:
    """The most pieces for sources of these lengths with EOS, whatever else is in their batch."""
    return (3 * source_lengths + 16).clip(max=MAX_POSITIONS - 1)
