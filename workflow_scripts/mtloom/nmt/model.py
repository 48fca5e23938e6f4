"""The translation model: fairseq's Transformer and DynamicConv, weight for weight."""

import math
from collections.abc import Iterator
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtloom.layers.blocks import Dropout, Layer, attention_mask
from mtloom.nmt.limits import MAX_POSITIONS
from mtloom.nmt.packing import PackedLinear, can_pack, pack_linears
from mtloom.settings.nmt import Architecture
from mtloom.text.vocabulary import PAD

# The weights that have a row for each piece.
SOURCE_TABLE, TARGET_TABLE = "encoder.embedding.weight", "decoder.embedding.weight"
OUTPUT_TABLE = "output.weight"


class Stack(nn.Module):
    """Embeddings and layers: the encoder, or the decoder. Sentences are padded on the right."""

    positions: Tensor

    def __init__(self, sizes: Architecture, vocabulary: int, depth: int, decodes: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, sizes.width)
        nn.init.normal_(self.embedding.weight, std=sizes.width**-0.5)
        self.register_buffer("positions", _sinusoids(sizes.width), persistent=False)
        self.dropout = Dropout(sizes.dropout)
        self.layers = nn.ModuleList(Layer(sizes, n, decodes) for n in range(depth))
        self.norm = nn.LayerNorm(sizes.width) if sizes.pre_norm else nn.Identity()

    def __iter__(self) -> Iterator[Layer]:
        return cast(Iterator[Layer], iter(self.layers))

    def embed(self, tokens: Tensor, positions: slice) -> Tensor:
        words = self.embedding(tokens)
        places = self.positions[positions].to(words.dtype)
        return self.dropout(torch.add(places, words, alpha=math.sqrt(words.size(-1))))


class TranslationModel(nn.Module):
    def __init__(self, sizes: Architecture, source_vocabulary: int, target_vocabulary: int) -> None:
        super().__init__()
        self.sizes = sizes
        self.encoder = Stack(sizes, source_vocabulary, sizes.encoder_layers, decodes=False)
        self.decoder = Stack(sizes, target_vocabulary, sizes.decoder_layers, decodes=True)
        if sizes.shared_embeddings:
            self.decoder.embedding = self.encoder.embedding
        self.output: nn.Module | None = None
        if not sizes.tied_output:
            self.output = nn.Linear(sizes.width, target_vocabulary, bias=False)
            nn.init.normal_(self.output.weight, std=sizes.width**-0.5)

    def take_weights(self, weights: dict[str, Tensor]) -> None:
        """Without copying them. A table that both sides share is stored once."""
        shared = {TARGET_TABLE: weights[SOURCE_TABLE]} if self.sizes.shared_embeddings else {}
        self.load_state_dict(weights | shared, assign=True)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """Logits [B, T, vocabulary]. `source` ends with EOS, and `previous` starts with it."""
        return self.logits(self.decode(previous, *self.encode(source)))

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """States [B, S, D], and the mask [B, 1, 1, S] that hides their padding."""
        states = self.encoder.embed(source, slice(source.size(1)))
        mask = attention_mask(source != PAD, states.dtype)[:, None, None]
        for layer in self.encoder:
            states = layer(states, mask)
        return self.encoder.norm(states), mask

    def decode(self, previous: Tensor, encoded: Tensor, source_mask: Tensor) -> Tensor:
        length = previous.size(1)
        states = self.decoder.embed(previous, slice(length))
        future = states.new_full((length, length), -math.inf).triu_(1)
        for layer in self.decoder:
            states = layer(states, future, (*layer.source_attention.read(encoded), source_mask))
        return self.decoder.norm(states)

    def logits(self, states: Tensor) -> Tensor:
        if self.output is None:
            return F.linear(states, self.decoder.embedding.weight)
        return self.output(states)

    def pack_for_search(self) -> None:
        pack_linears(self)
        if self.output is None and can_pack(self.decoder.embedding.weight):
            self.output = PackedLinear(self.decoder.embedding.weight)


def _sinusoids(width: int) -> Tensor:
    """fairseq's table: all sines and then all cosines, with positions counted from PAD + 1."""
    rates = torch.exp(torch.arange(width // 2) * -(math.log(10_000) / (width // 2 - 1)))
    angles = torch.arange(PAD + 1, PAD + 1 + MAX_POSITIONS)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)
