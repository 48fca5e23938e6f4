"""How near a line is to a domain: Moore and Lewis's likelihood ratio, over character n-grams.

Characters need no segmenter, so any language will do. N-grams are hashed, so memory is constant.
"""

from pathlib import Path

import numpy as np

from mtloom.files import read_lines, write_lines
from mtloom.text.line_batches import batches, map_batches

ORDERS = 4
BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


def learn_domain(text: Path, near: Path, domain: Path) -> None:
    """Each n-gram's log ratio. The domain's share is mixed with the text's, so none is zero."""
    general, wanted = _shares(text), _shares(near)
    ratios = np.divide(wanted, general, out=np.zeros_like(general), where=general > 0)
    np.log((1 + ratios) / 2).astype("<f4").tofile(domain)


def rate_by_domain(domain: Path, text: Path, ratings: Path) -> None:
    weights = np.fromfile(domain, "<f4")

    def rate(lines: list[str]) -> np.ndarray:
        lengths = np.array([len(line) + 1 for line in lines])
        by_place = weights[_ngrams(lines)].mean(0, dtype=np.float64)
        return np.add.reduceat(by_place, lengths.cumsum() - lengths) / lengths

    write_lines(ratings, (f"{x:.6g}" for lines in batches(read_lines(text)) for x in rate(lines)))


def _shares(text: Path) -> np.ndarray:
    counts = np.zeros(1 << BITS)
    for ngrams in map_batches(_ngrams, [text], "Counting n-grams"):
        np.add.at(counts, ngrams.ravel(), 1.0)
    return counts / max(1, counts.sum())


def _ngrams(lines: list[str]) -> np.ndarray:
    """[order, place]: the n-grams that end at each character and each line's end."""
    # With this gap before it, a line's n-grams hold nothing of its neighbour.
    gap = "\0" * (ORDERS - 1)
    text = "".join(f"{gap}{line}\n" for line in lines)
    characters = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    (ends,) = characters.nonzero()
    hashes, rows = np.zeros(len(ends), np.uint64), []
    for back in range(ORDERS):
        hashes = (hashes + characters[ends - back] + np.uint64(1)) * _MIXER
        rows.append((hashes >> np.uint64(64 - BITS)).astype(np.int32))
    return np.stack(rows)
