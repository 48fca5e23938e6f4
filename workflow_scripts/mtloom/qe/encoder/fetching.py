"""Fetching XLM-R through transformers, once, into a folder that needs no hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from torch import Tensor

from mtloom.engines.tokenizer import load_tokenizer
from mtloom.errors import UserError
from mtloom.model_folder import write_manifest
from mtloom.progress import log
from mtloom.qe.encoder.layout import HEAD, TOKENIZER, WEIGHTS
from mtloom.settings.nmt import Architecture
from mtloom.training.weights import save_weights

LAYER_NAMES = {
    "mixer.query_key_value": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "mixer.output": ["attention.output.dense"],
    "mixer_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "feed_forward_norm": ["output.LayerNorm"],
}


def import_encoder(name: str, layers: int | None, encoder: Path) -> None:
    """`name` is a hub name or a folder. Only its lowest `layers` are kept."""
    log.info("Loading %s. A model of the hub is downloaded the first time.", name)
    config = encoder_config(name, layers)
    torch.manual_seed(0)  # a checkpoint without the masked-LM head gets a random one
    with _loading(name):
        tokenizer = load_tokenizer(name, "qe.encoder")
        model, loading = transformers.AutoModelForMaskedLM.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True
        )
    if missing := [key for key in loading["missing_keys"] if not key.startswith("lm_head")]:
        raise UserError(f"qe.encoder: {name} lacks weights, such as {min(missing)}.")

    weights = _renamed(model.base_model.state_dict(), config)
    save_weights(encoder / WEIGHTS, weights)
    head = model.lm_head.state_dict()
    save_weights(encoder / HEAD, {key: x for key, x in head.items() if "decoder" not in key})
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.save(str(encoder / TOKENIZER), pretty=False)
    write_manifest(
        encoder,
        "encoder",
        architecture=encoder_sizes(config).model_dump(),
        vocabulary=config.vocab_size,
        max_length=len(weights["positions.weight"]),
        norm_epsilon=config.layer_norm_eps,
        mask_token=tokenizer.mask_token_id,
        parameters=sum(tensor.numel() for tensor in weights.values()),
    )


def encoder_config(name: str, layers: int | None) -> transformers.PreTrainedConfig:
    transformers.logging.set_verbosity_error()
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.model_type not in ("xlm-roberta", "roberta") or config.hidden_act != "gelu":
        raise UserError(f"qe.encoder: {name} is a {config.model_type} model. Name an XLM-R model.")
    if (layers or 0) > config.num_hidden_layers:
        raise UserError(f"qe.xlmr.layers is {layers}, but {name} has {config.num_hidden_layers}.")
    config.num_hidden_layers = layers or config.num_hidden_layers
    return config


def encoder_sizes(config: transformers.PreTrainedConfig) -> Architecture:
    return Architecture(
        encoder_layers=config.num_hidden_layers,
        decoder_layers=1,  # unused
        width=config.hidden_size,
        feed_forward=config.intermediate_size,
        heads=config.num_attention_heads,
        pre_norm=False,
        dropout=config.hidden_dropout_prob,
        attention_dropout=config.attention_probs_dropout_prob,
    )


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"qe.encoder: {name} cannot be loaded: {str(error).splitlines()[0]} Give a hub name "
            "or a folder. On a machine with no route to the hub, set HF_ENDPOINT to a mirror."
        ) from error


def _renamed(theirs: dict[str, Tensor], config: transformers.PreTrainedConfig) -> dict[str, Tensor]:
    # Their positions count from past the padding id, and every token has the first type.
    positions = theirs["embeddings.position_embeddings.weight"][config.pad_token_id + 1 :]
    ours = {
        "words.weight": theirs["embeddings.word_embeddings.weight"],
        "positions.weight": positions + theirs["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        ours[f"norm.{kind}"] = theirs[f"embeddings.LayerNorm.{kind}"]
        for depth in range(config.num_hidden_layers):
            for name, parts in LAYER_NAMES.items():
                tensors = [theirs[f"encoder.layer.{depth}.{part}.{kind}"] for part in parts]
                ours[f"layers.{depth}.{name}.{kind}"] = torch.cat(tensors)
    return ours
