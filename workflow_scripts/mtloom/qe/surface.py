"""Features of a row that cost no model."""

import re
import string
from collections.abc import Mapping, Sequence

import numpy as np

from mtloom.qe.word_labels import bad_characters

PSEUDO_PE_EDITS = "pseudo-PE edits"
OWN = "feature."
_NUMBER = re.compile(r"\d+")


def surface_features(
    texts: Mapping[str, Sequence[str]], own: Mapping[str, Sequence[float]]
) -> dict[str, np.ndarray]:
    """By name, with the user's `own` columns."""
    sources, translations = (["".join(text.split()) for text in texts[x]] for x in ("src", "mt"))
    source, translation = (
        np.log1p([len(x.encode()) for x in side]) for side in (sources, translations)
    )
    pairs = list(zip(texts["src"], texts["mt"], strict=True))
    features = {
        "source length": source,
        "length ratio": translation - source,
        "ASCII punctuation": [_share(text, set(string.punctuation)) for text in translations],
        "copied words": [_share(mt.split(), set(src.split())) for src, mt in pairs],
        "changed numbers": [set(_NUMBER.findall(a)) != set(_NUMBER.findall(b)) for a, b in pairs],
    }
    if "pseudo_pe" in texts:
        features[PSEUDO_PE_EDITS] = list(
            map(edit_share, texts["mt"], texts["pseudo_pe"], strict=True)
        )
    features |= {OWN + name: values for name, values in own.items()}
    return {name: np.asarray(values, dtype=np.float64) for name, values in features.items()}


def edit_share(translation: str, post_edit: str) -> float:
    """Of the characters of both, those that the other lacks."""
    edits = np.concatenate(
        [bad_characters(translation, post_edit), bad_characters(post_edit, translation)]
    )
    return float(edits.mean()) if len(edits) else 0.0


def _share(items: Sequence[str], among: set[str]) -> float:
    return sum(item in among for item in items) / max(1, len(items))
