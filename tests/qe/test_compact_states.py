import numpy as np
import pytest

from mtloom.files import read_lines, write_records
from mtloom.job import Job
from mtloom.qe import features
from mtloom.qe.compact_states import BYTES_A_NUMBER, CompactStates
from mtloom.qe.encoder.fetching import import_encoder


@pytest.mark.parametrize("width", [30, 768])
def test_every_dimension_keeps_its_detail_beside_huge_ones(width):
    random = np.random.default_rng(0)
    states = random.normal(size=(600, width)) * 10 ** random.uniform(-1, 1, width)
    states[:, 3] += 1000
    states[:, 5] = 2
    compact = CompactStates.empty(np.empty, states.shape, np.float32)
    for places in np.split(random.permutation(600), [1, 300]):
        compact[places] = states[places]
    errors = compact[np.arange(600)] - states
    assert (np.sqrt((errors**2).mean(0)) < 0.04 * states.std(0) + 1e-5).all()
    assert compact.tokens.nbytes <= BYTES_A_NUMBER * states.size + 600 * 9


@pytest.mark.parametrize("kind", ["xlmr", "joint"])
def test_a_large_sets_features_are_small_and_nearly_the_exact_ones(
    tiny_xlmr, tiny_data, tmp_path, monkeypatch, kind
):
    import_encoder(str(tiny_xlmr), 2, encoder := tmp_path / "encoder")
    texts = (read_lines(tiny_data / f"qe/en-zh/train.{name}") for name in ("src", "mt"))
    rows = [{"src": src, "mt": mt} for src, mt in zip(*texts, strict=True)]
    write_records(tmp_path / "rows", rows)
    found = []
    for limit in (len(rows), len(rows) - 1):
        monkeypatch.setattr(features, "MOST_EXACT_ROWS", limit)
        features.compute_features(
            kind=kind,
            predictor=encoder,
            frozen_layers=1,
            rows=[tmp_path / "rows"],
            pseudo_pe=[],
            truths=[tmp_path / "rows"],
            precision="fp32",
            features=(folder := tmp_path / str(limit)),
            job=Job(tmp_path),
        )
        columns = features.load_inputs([folder]).values()
        size = sum(path.stat().st_size for path in folder.glob("*.values.npy"))
        found.append((np.concatenate([x.padded(x.lengths.max()).ravel() for x in columns]), size))
    (exact, exact_size), (compact, compact_size) = found
    assert compact_size < 0.35 * exact_size and compact.dtype == exact.dtype
    assert 0 < (compact - exact).std() < 0.03 * exact.std()
