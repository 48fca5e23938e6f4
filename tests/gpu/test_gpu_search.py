"""The search on a GPU against the same search on the CPU."""

import pytest

from mtloom import Translator
from mtloom.nmt.combine import keep_pairs
from mtloom.settings.nmt import Search
from toy import CODEC, KINDS, run_training, sentences, sizes, training_call

LINES = [CODEC.decode(row) for row in sentences(100, 3)]
SEARCHES = {"greedy": Search(beam=1), "beam": Search(beam=5), "sampling": Search(sample_from=5)}
ENSEMBLES = [["transformer"], ["dynconv"], ["transformer", "dynconv"]]


@pytest.fixture(scope="module")
def models(place, tmp_path_factory):
    """Trained a little: among a random model's choices, rounding would decide."""
    folder = tmp_path_factory.mktemp("models")
    for kind in KINDS:
        schedule = {"updates": 300, "warmup": 30, "decay": "linear", "validate_every": 300}
        run_training(folder / kind, training_call(folder, sizes(kind), **schedule))
    return {kind: folder / kind / "model" for kind in KINDS}


# In half precision, which is the default, close choices may go the other way.
@pytest.mark.parametrize(("precision", "least_equal"), [("fp32", 99), ("auto", 70)])
@pytest.mark.parametrize("kinds", ENSEMBLES, ids="+".join)
@pytest.mark.parametrize("search", SEARCHES)
def test_translations_are_the_cpus(models, place, search, kinds, precision, least_equal):
    def translate(**machine):
        folders = [models[kind] for kind in kinds]
        return Translator(*folders, search=SEARCHES[search], **machine).translate(LINES)

    expected = translate(device="cpu", precision="fp32")
    found = translate(device=place, precision=precision)
    assert len(set(expected)) > 50
    assert sum(x == y for x, y in zip(found, expected, strict=True)) >= least_equal


def test_fuzzy_matches_are_followed_as_on_the_cpu(models, place, tmp_path):
    plain = models["transformer"]
    keep_pairs(plain, *(plain.parents[1] / f"real.{x}" for x in ("source", "target")), tmp_path)
    search = Search(match_weight=1)
    expected, found = (
        Translator(tmp_path, search=search, device=x, precision="fp32").translate(LINES)
        for x in ("cpu", place)
    )
    assert sum(x == y for x, y in zip(found, expected, strict=True)) >= 99
