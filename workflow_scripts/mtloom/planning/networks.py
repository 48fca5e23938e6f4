"""What the cost of a translation model depends on, for ours and for pretrained ones."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch

from mtloom.errors import UserError
from mtloom.planning.stopwatch import parameters
from mtloom.recipes.vocabularies import SIDES
from mtloom.settings.nmt import Architecture
from mtloom.workflow.data import model_files


class Network(NamedTuple):
    sizes: Architecture
    """Of a model of ours that computes as it does."""
    vocabulary: int
    parameters: int
    products: int
    """The weights by which each token is multiplied."""
    encoders: Mapping[str, Callable[[list[str]], list[list[int]]]]
    """For each side."""


@cache
def pretrained_network(name: str, started_in: Path) -> Network:
    """From its configuration and tokeniser, without fetching its weights."""
    import transformers

    from mtloom.engines.tokenizer import load_tokenizer

    name = model_files(name, started_in)[0]
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        with torch.device("meta"):
            size = parameters(transformers.AutoModelForSeq2SeqLM.from_config(config))
    except (OSError, ValueError) as error:
        raise UserError(f"A plan needs {name}: {str(error).splitlines()[0]}") from error
    width, tokenizer = config.hidden_size, load_tokenizer(name, "The transformers model")
    sizes = Architecture(
        encoder_layers=2,
        decoder_layers=2,
        width=width,
        feed_forward=4 * width,
        heads=2,
        pre_norm=True,
        dropout=0.1,
    )
    encoders = dict.fromkeys(SIDES, lambda lines: tokenizer(lines)["input_ids"])
    return Network(sizes, config.vocab_size, size, size, encoders)
