"""A fairseq model as one of ours, or a refusal that names what we lack.

Nothing is passed over: the architecture must be one of fairseq's own, whose options are all
accounted for here, and each weight must find its place.
"""

import re
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from torch import Tensor

from mtloom.errors import UserError
from mtloom.nmt.fairseq.checkpoint import UNINITIALISED, options_of
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.translation_folder import Member
from mtloom.settings.nmt import Architecture
from mtloom.training.weights import require_finite, skip_initialisation

ARCHITECTURES = re.compile(
    r"transformer(_tiny|_align|_iwslt_de_en|_wmt_en_de(_big(_t2t|_align)?)?"
    r"|_vaswani_wmt_en_(de|fr)_big)?"
    r"|lightconv(_iwslt_de_en|_wmt_en_de|_wmt_(en_de|en_fr|zh_en)_big)?"
)
# Options that change what a trained model computes, each with the one value that ours has.
FIXED: dict[str, Any] = {
    "task": "translation",
    "activation_fn": "relu",
    "weight_softmax": True,
    "encoder_conv_type": "dynamic",
    "decoder_conv_type": "dynamic",
}
# Likewise, and ours has them off.
OFF = (
    *("encoder_learned_pos", "decoder_learned_pos", "no_token_positional_embeddings"),
    *("no_scale_embedding", "layernorm_embedding", "merge_src_tgt_embed", "char_inputs"),
    *("adaptive_input", "adaptive_softmax_cutoff", "no_decoder_final_norm", "base_layers"),
    *("no_cross_attention", "cross_self_attention", "quant_noise_scalar"),
    *("encoder_layers_to_keep", "decoder_layers_to_keep"),
    *("encoder_xformers_att_config", "decoder_xformers_att_config"),
)
# Each of these settings of ours stands for several of fairseq's options, which must agree.
SHARED = {
    "width": ("encoder_embed_dim", "decoder_embed_dim"),
    "feed_forward": ("encoder_ffn_embed_dim", "decoder_ffn_embed_dim"),
    "heads": ("encoder_attention_heads", "decoder_attention_heads"),
    "pre_norm": ("encoder_normalize_before", "decoder_normalize_before"),
    "glu": ("encoder_glu", "decoder_glu"),
}
ALSO_WIDTH = ("decoder_input_dim", "decoder_output_dim", "encoder_conv_dim", "decoder_conv_dim")
SAME_NAME = ("encoder_layers", "decoder_layers", "dropout", "attention_dropout", "input_dropout")

# Our modules, and those of fairseq 0.12's Transformer whose rows they hold.
MODULES = {
    "embedding": ["embed_tokens"],
    "norm": ["layer_norm"],
    "output": ["decoder.output_projection"],
    "mixer.query_key_value": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "mixer.input": ["linear1"],
    "mixer.kernel": ["conv.weight_linear"],
    "mixer.output": ["self_attn.out_proj"],
    "mixer_norm": ["self_attn_layer_norm"],
    "source_attention.query": ["encoder_attn.q_proj"],
    "source_attention.key_value": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
    "source_attention.output": ["encoder_attn.out_proj"],
    "source_norm": ["encoder_attn_layer_norm"],
    "expand": ["fc1"],
    "contract": ["fc2"],
    "feed_forward_norm": ["final_layer_norm"],
}
# What `lightconv` and older versions call the same modules. These apply in order.
_SYNONYMS = {
    r"\.(layer_norms\.0|layer_norm1|conv_layer_norm)\.": ".self_attn_layer_norm.",
    r"^(decoder\..*)\.layer_norms\.1\.": r"\1.encoder_attn_layer_norm.",
    r"\.(layer_norms\.[12]|layer_norm2)\.": ".final_layer_norm.",
    r"\.linear2\.": ".self_attn.out_proj.",
    r"\.embed_out$": ".output_projection.weight",
}
_NOT_LEARNT = (".version", ".embed_positions.weights", *UNINITIALISED)
_OUTPUT, _EMBEDDING = "decoder.output_projection.weight", "decoder.embed_tokens.weight"


class _Unsupported(Exception):
    pass


def convert(state: dict[str, Any], path: Path) -> Member:
    """`state` is the checkpoint that was read from `path`."""
    try:
        architecture = _architecture(options_of(state))
        weights = _weights(_by_current_names(state["model"]), architecture)
    except _Unsupported as error:
        raise UserError(f"{path} cannot be imported: {error}. Use it with fairseq.") from None
    require_finite(weights.values(), path)
    return Member(architecture, weights)


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _architecture(options: dict[str, Any]) -> Architecture:
    def shown(*names: str) -> str:
        return " with ".join(f"{flag(name)} {options.get(name)}" for name in names)

    given = {name: value for name, value in options.items() if value is not None}
    if not ARCHITECTURES.fullmatch(str(given.get("arch"))):
        raise _Unsupported(f"mtloom has no {shown('arch')}")
    lacking = [shown(name) for name, ours in FIXED.items() if given.get(name, ours) != ours]
    lacking += [flag(name) for name in OFF if given.get(name)]
    for first, other in (*SHARED.values(), *((SHARED["width"][0], x) for x in ALSO_WIDTH)):
        # Only the two sides' own options must be there. The further widths follow them.
        if (other in given or other not in ALSO_WIDTH) and given.get(first) != given.get(other):
            lacking.append(shown(first, other))
    kernels: list[int] = []
    if given["arch"].startswith("lightconv"):
        lists = ("encoder_kernel_size_list", "decoder_kernel_size_list")
        shorter, kernels = sorted((list(given.get(name, ())) for name in lists), key=len)
        if not shorter or kernels[: len(shorter)] != shorter:
            lacking.append(shown(*lists))
    if lacking:
        raise _Unsupported(f"mtloom has no {'; no '.join(lacking)}")

    names = {name: name for name in SAME_NAME} | {ours: x[0] for ours, x in SHARED.items()}
    sizes = {ours: given[theirs] for ours, theirs in names.items() if theirs in given}
    tied = given.get("share_decoder_input_output_embed") or given.get("share_all_embeddings")
    try:
        return Architecture(**sizes, kernels=tuple(kernels), tied_output=bool(tied))
    except ValidationError as error:
        fault = error.errors()[0]
        where = [shown(names.get(str(name), str(name))) for name in fault["loc"][:1]]
        raise _Unsupported(": ".join([*where, fault["msg"]])) from None


def _by_current_names(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    current = {}
    for name, tensor in weights.items():
        for pattern, replacement in _SYNONYMS.items():
            name = re.sub(pattern, replacement, name)
        if ".in_proj_" in name:
            for part, rows in zip("qkv", tensor.chunk(3), strict=True):
                current[name.replace("in_proj_", f"{part}_proj.")] = rows
        elif not name.endswith(_NOT_LEARNT):
            current[name] = tensor
    return current


def _weights(theirs: dict[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
    def take(name: str) -> Tensor:
        if name not in theirs:
            raise _Unsupported(f"it lacks the weight {name}")
        unused.discard(name)
        return theirs[name]

    unused = set(theirs)
    sizes = [len(take(f"{side}.embed_tokens.weight")) for side in ("encoder", "decoder")]
    with skip_initialisation():
        expected = TranslationModel(architecture, *sizes).state_dict()
    weights = {}
    for name, tensor in expected.items():
        prefix = re.match(r"((en|de)coder\.(layers\.\d+\.)?)?", name)[0]  # type: ignore[index]
        module, _, kind = name.removeprefix(prefix).rpartition(".")
        parts = [f"{prefix}{part}.{kind}" for part in MODULES[module]]
        for part in parts:
            if take(part).shape != (len(tensor) // len(parts), *tensor.shape[1:]):
                raise _Unsupported(f"the shape of {part} does not follow from its options")
        weights[name] = torch.cat([theirs[part] for part in parts]).float()
    if _OUTPUT in unused and theirs[_OUTPUT].equal(theirs[_EMBEDDING]):
        unused.remove(_OUTPUT)  # a tied matrix is saved under both names
    if unused:
        raise _Unsupported(f"mtloom has no place for the weights {', '.join(sorted(unused)[:5])}")
    return weights
