"""The one search, for both architectures and their ensembles: a beam, or sampling.

Shapes: B sentences still being translated, k hypotheses for each, V the vocabulary.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mtloom.nmt.decoding import Decoding
from mtloom.nmt.guide import Guide
from mtloom.nmt.limits import longest_translation
from mtloom.nmt.model import TranslationModel
from mtloom.settings.nmt import Search
from mtloom.text.vocabulary import BOS, EOS, PAD, UNK

BLOCK = 64


@dataclass(frozen=True)
class Found:
    hypotheses: list[list[tuple[list[int], float]]]
    """Each sentence's, the best first: the pieces without EOS, and the score.

    A score is the log probability, with EOS, over the length to the power of the length penalty.
    It is minus infinity where fewer hypotheses ended than were asked for.
    """

    @property
    def tokens(self) -> list[list[int]]:
        return [best[0] for best, *_ in self.hypotheses]

    @property
    def scores(self) -> list[float]:
        return [best[1] for best, *_ in self.hypotheses]


@torch.inference_mode()
def search(
    models: Sequence[TranslationModel],
    source: Tensor,
    settings: Search,
    streams: np.ndarray | None = None,
    count: int = 1,
    guide: Guide | None = None,
) -> Found:
    """The `count` best translations of `source` [B, S]. `streams` [B] seeds each one's draws.

    The beam is fairseq's: an ending counts if it is among a step's k best candidates, and a
    sentence is done when k have counted.
    """
    k = 1 if settings.sample_from else settings.beam
    decodings = [Decoding(model, source, k) for model in models]
    limits = longest_translation((source != PAD).sum(1))
    first_limit, last_limit = int(limits.min()), int(limits.max())

    best_tokens = source.new_full((len(source), count, last_limit + 1), EOS)
    best_scores = torch.full((len(source), count), -math.inf, device=source.device)
    sentences = torch.arange(len(source), device=source.device)  # [B], their places in `source`
    endings = torch.zeros_like(sentences)  # [B]
    paths = source.new_full((len(source), k, 1), EOS)  # [B, k, positions]
    scores = best_scores.new_full((len(source), k), -math.inf)
    scores[:, 0] = 0  # the hypotheses start alike, so only one is computed, and may grow
    parents = source.new_zeros((len(source), k))
    noise = None if streams is None else torch.tensor(streams.view(np.int64), device=source.device)

    for position in range(last_limit + 1):
        distinct = slice(k if position else 1)
        last = paths[:, distinct, -1], parents[:, distinct]
        choices = mean_log_probabilities([decoding.step(*last) for decoding in decodings])
        choices = guide.step(choices, *last) if guide else choices
        choices = choices.expand(-1, k, -1).contiguous()  # [B, k, V]
        choices[..., BOS : PAD + 1] = choices[..., UNK] = -math.inf
        if position == 0:
            choices[..., EOS] = -math.inf
        if position >= first_limit:
            choices[..., UNK:].masked_fill_((limits <= position)[:, None, None], -math.inf)

        if settings.sample_from:
            assert noise is not None
            gains, tokens = _draw(choices[:, 0], settings.sample_from, _uniform(noise, position))
            totals, parents = scores + gains, torch.zeros_like(tokens)
        else:
            # Each hypothesis has one way to end, so k of these 2k candidates go on.
            totals, picks = _top(choices.add_(scores[..., None]).flatten(1), 2 * k)
            tokens, parents = picks % choices.size(2), picks // choices.size(2)

        ends = (tokens[:, :k] == EOS) & (totals[:, :k] > -math.inf) & (endings < k)[:, None]
        ending = totals[:, :k].masked_fill(~ends, -math.inf)
        ending /= (position + 1) ** settings.length_penalty
        rows = torch.arange(len(sentences), device=source.device)[:, None]
        ended_scores = torch.cat([best_scores[sentences], ending], 1)  # [B, count + k]
        ended = torch.cat(
            [best_tokens[sentences, :, :position], paths[rows, parents[:, :k], 1:]], 1
        )
        kept = ended_scores.argsort(dim=1, descending=True, stable=True)[:, :count]
        best_scores[sentences] = ended_scores[rows, kept]
        best_tokens[sentences, :, :position] = ended[rows, kept]
        endings = (endings + ends.sum(1)).masked_fill_(limits <= position, k)

        going_on = (tokens == EOS).to(torch.uint8).argsort(dim=1, stable=True)[:, :k]
        scores, parents = totals.gather(1, going_on), parents.gather(1, going_on)
        paths = torch.cat([paths[rows, parents], tokens.gather(1, going_on)[..., None]], 2)

        # Finished sentences ride along for a while, as each new batch size has a cost.
        left = int((endings < k).sum())
        if left == 0:
            break
        if left <= 0.85 * len(sentences):
            shrunk = _dropping(endings >= k, left)
            sentences, endings, limits, paths, scores, parents = map(
                shrunk, (sentences, endings, limits, paths, scores, parents)
            )
            noise = None if noise is None else shrunk(noise)
            for decoding in decodings:
                decoding.shrink(shrunk)
            if guide:
                guide.shrink(shrunk)

    found = map(zip, best_tokens[..., : position + 1].tolist(), best_scores.tolist(), strict=True)
    return Found([[(row[: row.index(EOS)], score) for row, score in each] for each in found])


def _dropping(finished: Tensor, left: int) -> Callable[[Tensor], Tensor]:
    """Drops `finished` rows in place: the last rows fill their holes, and no other is copied."""
    holes, fillers = finished[:left].nonzero()[:, 0], (~finished[left:]).nonzero()[:, 0] + left
    return lambda rows: rows.index_copy_(0, holes, rows.index_select(0, fillers))[:left]


def mean_log_probabilities(logits: list[Tensor]) -> Tensor:
    """An ensemble takes the mean of its members' probabilities."""
    if len(logits) == 1:
        return logits[0].log_softmax(-1, dtype=torch.float32)
    total = logits[0].softmax(-1, dtype=torch.float32)
    for member in logits[1:]:
        total += member.softmax(-1, dtype=torch.float32)
    return total.div_(len(logits)).clamp_(min=1e-37).log_()


def _top(choices: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """As `topk` on rows, but looking closely only at the blocks with the best maxima."""
    rows, size = choices.shape
    if size <= 4 * BLOCK * count:
        return choices.topk(min(count, size))
    whole = size - size % BLOCK
    maxima = choices[:, :whole].unflatten(1, (-1, BLOCK)).amax(2)
    starts = BLOCK * maxima.topk(count, sorted=False).indices  # [rows, count]
    in_blocks = starts[..., None] + torch.arange(BLOCK, device=choices.device)
    rest = torch.arange(whole, size, device=choices.device).expand(rows, -1)
    near = torch.cat([in_blocks.flatten(1), rest], 1)
    values, places = choices.gather(1, near).topk(count)
    return values, near.gather(1, places)


def _draw(choices: Tensor, among: int, uniform: Tensor) -> tuple[Tensor, Tensor]:
    """One of the `among` likeliest of `choices` [B, V], and its log probability: both [B, 1]."""
    gains, tokens = _top(choices, among)
    cumulative = gains.softmax(-1).cumsum(-1)
    picks = (cumulative < uniform[:, None] * cumulative[:, -1:]).sum(-1, keepdim=True)
    return gains.gather(1, picks), tokens.gather(1, picks)


def _uniform(streams: Tensor, position: int) -> Tensor:
    """Each stream's number in [0, 1) for this position, by multiplying and folding its bits."""
    bits = streams + position * 0x9E3779B97F4A7C15 % 2**63
    for multiplier in (0x3F58476D1CE4E5B9, 0x14D049BB133111EB):
        bits = (bits ^ (bits >> 32 & 0xFFFFFFFF)) * multiplier
    return (bits >> 40 & 0xFFFFFF) / 2**24
