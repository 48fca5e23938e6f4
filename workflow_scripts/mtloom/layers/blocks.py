"""The blocks of every model here: attention, dynamic convolution, and the layer around them.

Shapes: B sentences, T positions, S source positions, D width, H heads, d = D / H, K kernel size.
During search, the T axis holds a sentence's hypotheses, all at the same position.
A mask is added to attention scores: 0 to look, and minus infinity not to.
"""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtloom.layers.history import History
from mtloom.settings.nmt import Architecture


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        if input.is_cuda:
            return F.dropout(input, self.p)
        # torch's CPU dropout spends a whole draw on each element; one draw serves four.
        draws = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        noise = draws.view(torch.int16)[: input.numel()].view(input.shape)
        noise = noise.ge_(round(self.p * 2**16) - 2**15).to(input.dtype)
        return input * noise.mul_(1 / (1 - self.p))


def attention_mask(visible: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, -math.inf)


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, dropout: Dropout) -> Tensor:
    """[B, H, T, d] against [B, H, S, d] gives [B, T, D]."""
    if query.is_cuda and query.size(2) > 1:
        rate = dropout.p if dropout.training else 0.0
        mixed = F.scaled_dot_product_attention(query, key, value, mask, rate)
    else:
        # The fused kernels are slower here: on a GPU for one query, and on a CPU in bf16 by up to
        # five times. There, the product would also copy the keys slowly, transposing them.
        scores = (query * query.size(-1) ** -0.5) @ (key if key.is_cuda else key.contiguous()).mT
        mixed = dropout(_softmax(scores.add_(mask))) @ value
    return mixed.transpose(1, 2).flatten(2)


def _softmax(scores: Tensor) -> Tensor:
    # A CPU works one by one through a row that does not fill a register.
    if scores.is_cpu and scores.size(-1) < 8:
        return scores.movedim(-1, 0).softmax(0).movedim(0, -1).contiguous()
    # In half precision, it does so with the end of any row.
    if scores.is_cpu and scores.size(-1) % 16 and scores.size(-1) < 128:
        return scores.softmax(-1, dtype=torch.float32).to(scores.dtype)
    return scores.softmax(-1)


def _relu(states: Tensor) -> Tensor:
    # A linear layer returns a view, and changing that in place makes autograd copy its gradient.
    return F.relu(states, inplace=not states.requires_grad)


def split_heads(states: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """[B, T, parts * D] as `parts` tensors of [B, H, T, d]."""
    return tuple(x.transpose(1, 2) for x in states.unflatten(-1, (parts, heads, -1)).unbind(2))


def projection(inputs: int, outputs: int, parts: int = 1, gain: float = 1) -> nn.Linear:
    """`parts` linear maps as one product, each initialised as fairseq does it."""
    linear = nn.Linear(inputs, parts * outputs)
    bound = gain * math.sqrt(6 / (inputs + outputs))
    nn.init.uniform_(linear.weight, -bound, bound)
    nn.init.zeros_(linear.bias)
    return linear


class SelfAttention(nn.Module):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.heads = sizes.heads
        self.query_key_value = projection(sizes.width, sizes.width, parts=3, gain=2**-0.5)
        self.output = projection(sizes.width, sizes.width)
        self.dropout = Dropout(sizes.attention_dropout)

    def forward(self, states: Tensor, mask: Tensor, history: History | None) -> Tensor:
        query, key, value = split_heads(self.query_key_value(states), 3, self.heads)
        if history is not None:
            key, value = history.extend(key, value)
        return self.output(attend(query, key, value, mask, self.dropout))


class SourceAttention(nn.Module):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.heads = sizes.heads
        self.query = projection(sizes.width, sizes.width, gain=2**-0.5)
        self.key_value = projection(sizes.width, sizes.width, parts=2, gain=2**-0.5)
        self.output = projection(sizes.width, sizes.width)
        self.dropout = Dropout(sizes.attention_dropout)

    def read(self, encoded: Tensor) -> tuple[Tensor, ...]:
        """The source's keys and values, which all steps and hypotheses share."""
        return split_heads(self.key_value(encoded), 2, self.heads)

    def forward(self, states: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        (query,) = split_heads(self.query(states), 1, self.heads)
        return self.output(attend(query, key, value, mask, self.dropout))


class DynamicConvolution(nn.Module):
    """Wu et al. 2019: each position predicts its own kernel over its neighbours."""

    def __init__(self, sizes: Architecture, size: int, causal: bool) -> None:
        super().__init__()
        self.heads, self.size, self.causal, self.glu = sizes.heads, size, causal, sizes.glu
        self.input_dropout = Dropout(sizes.input_dropout)
        self.input = projection(sizes.width, sizes.width * (2 if sizes.glu else 1))
        self.kernel = nn.Linear(sizes.width, sizes.heads * size, bias=False)
        nn.init.xavier_uniform_(self.kernel.weight)
        self.kernel_dropout = Dropout(sizes.attention_dropout)
        self.output = projection(sizes.width, sizes.width)

    def forward(self, states: Tensor, mask: Tensor, history: History | None) -> Tensor:
        states = self.input(self.input_dropout(states))
        if self.glu:
            states = F.glu(states)
        (kernels,) = split_heads(self.kernel(states), 1, self.heads)
        kernels = self.kernel_dropout(_softmax(kernels))  # [B, H, T, K]
        (values,) = split_heads(states, 1, self.heads)
        if history is not None:
            (values,) = history.extend(values)
            window = slice(max(0, history.length - self.size * states.size(1)), history.length)
            values, weights = values[:, :, window], self._on_paths(kernels, mask[..., window] == 0)
        elif self.causal:
            weights = self._band(kernels)  # it stops at the diagonal, and needs no mask
        else:
            weights = self._band(kernels) * mask.exp()
        return self.output((weights @ values).transpose(1, 2).flatten(2))

    def _on_paths(self, kernels: Tensor, paths: Tensor) -> Tensor:
        """[B, H, T, n] with each kernel on the last K of the entries that `paths` marks."""
        taps = paths.cumsum(-1) - paths.sum(-1, keepdim=True) + self.size  # the last one gets K
        taps = taps.clamp_(min=0).mul_(paths).expand(-1, self.heads, -1, -1)
        return F.pad(kernels, (1, 0)).gather(-1, taps)

    def _band(self, kernels: Tensor) -> Tensor:
        """[B, H, T, T] with each row's kernel around the diagonal: convolving is one product."""
        length = kernels.size(2)
        # Reading padded rows back with a stride of one less shifts each a place to the right.
        skewed = F.pad(kernels, (0, length)).flatten(2)[..., :-length].unflatten(2, (length, -1))
        behind = self.size - 1 if self.causal else (self.size - 1) // 2
        return skewed[..., behind : behind + length]


class Layer(nn.Module):
    """A mixer of positions, attention to the source (decoders only), and a feed-forward block."""

    def __init__(
        self,
        sizes: Architecture,
        depth: int,
        decodes: bool,
        activation: Callable[[Tensor], Tensor] = _relu,
    ) -> None:
        super().__init__()
        self.pre_norm, self.activation = sizes.pre_norm, activation
        self.mixer: nn.Module
        linear: Callable[[int, int], nn.Linear]
        if sizes.kernels:
            size = sizes.kernels[min(depth, len(sizes.kernels) - 1)]
            self.mixer, linear = DynamicConvolution(sizes, size, causal=decodes), projection
        else:
            self.mixer, linear = SelfAttention(sizes), nn.Linear
        self.mixer_norm = nn.LayerNorm(sizes.width)
        if decodes:
            self.source_attention = SourceAttention(sizes)
            self.source_norm = nn.LayerNorm(sizes.width)
        self.expand = linear(sizes.width, sizes.feed_forward)
        self.contract = linear(sizes.feed_forward, sizes.width)
        self.feed_forward_norm = nn.LayerNorm(sizes.width)
        self.dropout = Dropout(sizes.dropout)

    def forward(
        self,
        states: Tensor,
        mask: Tensor,
        source: tuple[Tensor, ...] | None = None,
        history: History | None = None,
    ) -> Tensor:
        """`source` is its keys, values and mask."""
        states = self._block(self.mixer_norm, self.mixer, states, mask, history)
        return self._after_mixer(states, source)

    def compile_for_training(self) -> None:
        if isinstance(self.mixer, SelfAttention):
            self.compile(dynamic=True)
        else:
            # Each kernel size would compile anew, and inductor gets the band's strides wrong.
            self.mixer_norm.compile(dynamic=True)
            vars(self)["_after_mixer"] = torch.compile(self._after_mixer, dynamic=True)

    def _after_mixer(self, states: Tensor, source: tuple[Tensor, ...] | None) -> Tensor:
        if source is not None:
            states = self._block(self.source_norm, self.source_attention, states, *source)
        return self._block(self.feed_forward_norm, self._feed_forward, states)

    def _feed_forward(self, states: Tensor) -> Tensor:
        return self.contract(self.activation(self.expand(states)))

    def _block(
        self, norm: nn.LayerNorm, block: Callable[..., Tensor], states: Tensor, *more: object
    ) -> Tensor:
        if self.pre_norm:
            return states + self.dropout(block(norm(states), *more))
        return norm(states + self.dropout(block(states, *more)))
