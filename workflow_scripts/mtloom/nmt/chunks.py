"""The text work before and after a search. It needs no torch, so worker processes can do it."""

from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from mtloom.hashing import hash_text
from mtloom.lines.hypotheses import Hypothesis, best_combinations
from mtloom.text.codec import Codec
from mtloom.training.batches import Ragged

Ranked = list[tuple[list[int], float]]
"""One part's hypotheses, the best first: the pieces without EOS, and the score."""


@dataclass(frozen=True)
class Chunk:
    """Sentences as a model reads them: a long one in several parts, and an empty one in none."""

    parts: Ragged
    streams: np.ndarray  # [parts], the seeds of their random draws
    counts: list[int]  # [sentences], how many parts each has


def encode_chunk(codec: Codec, max_length: int, seed: int, sentences: list[str]) -> Chunk:
    cut = [codec.cut(ids, max_length) for ids in codec.encode(sentences)]
    counts = list(map(len, cut))
    streams = np.array([hash_text(sentence, seed) for sentence in sentences], dtype=np.uint64)
    parts = Ragged.of([part for sentence in cut for part in sentence])
    return Chunk(parts, streams.repeat(counts), counts)


def decode_chunk(
    codec: Codec, most: int, translated: tuple[list[Ranked], list[int]]
) -> list[list[Hypothesis]]:
    """Each sentence's hypotheses, from those of a chunk's parts and its `counts`."""
    parts, counts = iter(translated[0]), translated[1]
    sentences = (best_combinations(list(islice(parts, count)), most) for count in counts)
    return [
        [Hypothesis(codec.decode(chain.from_iterable(pieces)), score) for pieces, score in ways]
        for ways in sentences
    ]
