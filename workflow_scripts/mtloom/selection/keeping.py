"""Keeping the best share of a text, with only its ratings in memory."""

import math
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np

from mtloom.engines.shards import in_order
from mtloom.files import read_lines, text_writer, write_lines
from mtloom.progress import log


def pair_up(source: Path, target: Path, pairs: Path) -> None:
    """A pair as one line, so that it is shared out and remembered as a sentence is."""
    sides = ((line.replace("\t", " ") for line in read_lines(x)) for x in (source, target))
    write_lines(pairs, map("\t".join, zip(*sides, strict=True)))


def keep_pairs(
    pairs: Path, parts: list[Path], keep: float, seed: int, source: Path, target: Path
) -> None:
    with text_writer(source) as sources, text_writer(target) as targets:
        for pair in _best(pairs, parts, keep, seed):
            for file, side in zip((sources, targets), pair.split("\t"), strict=True):
                file.write(f"{side}\n")


def keep_lines(text: Path, parts: list[Path], keep: float, seed: int, kept: Path) -> None:
    write_lines(kept, _best(text, parts, keep, seed))


def _best(text: Path, parts: list[Path], keep: float, seed: int) -> Iterator[str]:
    """In their order. A line without a rating is the worst."""
    ratings = np.fromiter((x or "-inf" for x in in_order(text, parts, 1, seed)), np.float32)
    best = np.argsort(-ratings, kind="stable")[: math.ceil(round(keep * len(ratings), 6))]
    is_kept = np.zeros(len(ratings), dtype=bool)
    is_kept[best] = True
    log.info(f"Keeping {len(best):,} of {len(ratings):,} lines.")
    return compress(read_lines(text), is_kept)
