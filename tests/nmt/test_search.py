import math

import numpy as np
import pytest
import torch

from mtloom.nmt import search as searching
from mtloom.nmt.pairs import with_eos
from mtloom.nmt.search import search
from mtloom.settings.nmt import Search
from mtloom.text.vocabulary import BOS, EOS, PAD, UNK
from mtloom.training.batches import Ragged
from toy import random_model, sentences

ENSEMBLES = [["transformer"], ["dynconv"], ["transformer", "dynconv"]]


def padded(rows):
    return torch.from_numpy(with_eos(Ragged.of(rows), max(map(len, rows)) + 1))


@torch.no_grad()
def next_pieces(models, source, paths):
    """Log probabilities after each of `paths`, with no cache."""
    previous = torch.tensor([[EOS, *path] for path in paths])
    sources = padded([source] * len(paths))
    return torch.stack([m(sources, previous)[:, -1].softmax(-1) for m in models]).mean(0).log()


def plain_beam(models, source, beam, penalty):
    """fairseq's algorithm, written out for one sentence."""
    limit, alive, finished = 3 * (len(source) + 1) + 16, [(0.0, [])], []
    for position in range(limit + 1):
        choices = next_pieces(models, source, [path for _, path in alive]).tolist()
        candidates = [
            (score + gain, [*path, piece])
            for (score, path), gains in zip(alive, choices, strict=True)
            for piece, gain in enumerate(gains)
            if piece not in (BOS, PAD, UNK) and (position > 0 if piece == EOS else position < limit)
        ]
        candidates.sort(reverse=True)
        finished += [(s / len(p) ** penalty, p[:-1]) for s, p in candidates[:beam] if p[-1] == EOS]
        alive = [(score, path) for score, path in candidates if path[-1] != EOS][:beam]
        if len(finished) >= beam:
            break
    return sorted(finished, reverse=True)[:beam]


@pytest.mark.parametrize("kinds", ENSEMBLES, ids="+".join)
@pytest.mark.parametrize(("beam", "penalty"), [(1, 1), (3, 1), (5, 0.5)])
def test_a_cached_batch_finds_what_plain_search_finds_alone(kinds, beam, penalty):
    models = [random_model(kind, seed) for seed, kind in enumerate(kinds)]
    sources = sentences(7, beam, longest=5)
    settings = Search(beam=beam, length_penalty=penalty)
    found = search(models, padded(sources), settings, count=beam)
    for source, hypotheses in zip(sources, found.hypotheses, strict=True):
        plain = plain_beam(models, source, beam, penalty)
        assert hypotheses == [(tokens, pytest.approx(score, abs=1e-4)) for score, tokens in plain]
    alone = search(models, padded(sources), settings)
    assert (alone.tokens, alone.scores) == (found.tokens, found.scores)


def test_a_sample_depends_on_its_stream_and_not_on_its_batch():
    models, sources, settings = [random_model()], sentences(9, 1), Search(sample_from=5)
    streams = np.random.default_rng(0).integers(2**64, size=9, dtype=np.uint64)
    together = search(models, padded(sources), settings, streams).tokens
    alone = [
        search(models, padded([s]), settings, streams[n : n + 1]).tokens[0]
        for n, s in enumerate(sources)
    ]
    assert together == alone
    assert together != search(models, padded(sources), settings, streams[::-1].copy()).tokens


def test_samples_follow_the_models_likeliest_pieces():
    models, source, draws = [random_model()], [5, 6], 1500
    streams = np.arange(draws, dtype=np.uint64)
    found = search(models, padded([source] * draws), Search(sample_from=3), streams).tokens
    choices = next_pieces(models, source, [[]])[0]
    choices[:4] = -math.inf
    gains, pieces = choices.topk(3)
    shares = [sum(tokens[0] == piece for tokens in found) / draws for piece in pieces]
    assert sum(shares) == pytest.approx(1)
    assert shares == pytest.approx(gains.softmax(0).tolist(), abs=0.04)


@pytest.mark.parametrize("vocabulary", [7, 4096, 5003])
def test_the_blocked_top_is_topk(vocabulary):
    choices = torch.randn(6, vocabulary)
    choices[0, -1] = 9  # past the last whole block
    for ours, theirs in zip(
        searching._top(choices, 10), choices.topk(min(10, vocabulary)), strict=True
    ):
        assert torch.equal(ours, theirs)
