"""The units that text is split into for a translation model."""

from typing import Literal, get_args

Unit = Literal["syllable", "char", "word", "bpe"]
UNITS: tuple[Unit, ...] = get_args(Unit)
