"""Our Transformer as CTranslate2's, weight for weight."""

import os
from pathlib import Path
from typing import Any, cast

from torch import nn

from mtloom.errors import UserError
from mtloom.files import atomic
from mtloom.layers.blocks import SelfAttention
from mtloom.nmt.exported.folder import COMPUTE_TYPES, ExportedFolder, import_ctranslate2
from mtloom.nmt.model import Stack, TranslationModel
from mtloom.nmt.translation_folder import TranslationFolder
from mtloom.text.vocabulary import EOS, SPECIALS


def export_model(
    model: Path, exported: Path, precision: str = "fp32", matches: bool = True
) -> None:
    if os.path.lexists(exported):
        raise UserError(f"{exported} exists already. Name a new folder, or remove it.")
    folder = TranslationFolder.open(model)
    if len(folder.members) > 1:
        raise UserError(
            f"{model} is an ensemble of {len(folder.members)} models, which CTranslate2 cannot "
            "run. Export a single Transformer."
        )
    if folder.members[0].architecture.kernels:
        raise UserError(
            f"{model} is a DynamicConv, which CTranslate2 cannot run. Export a Transformer."
        )
    if matches and folder.search.match_weight:
        raise UserError(
            f"{model} follows fuzzy matches, which CTranslate2 cannot do. Add --no-matches to "
            "export it without them. It will score lower."
        )
    spec = _spec(folder.models()[0])
    spec.register_source_vocabulary(folder.source.vocabulary.symbols)
    spec.register_target_vocabulary(folder.target.vocabulary.symbols)
    spec.validate()
    spec.optimize(quantization=COMPUTE_TYPES[precision])
    search = folder.search.model_copy(update={"match_weight": 0})
    text = ExportedFolder(folder.source, folder.target, folder.max_length, search, folder.seed)
    with atomic(exported) as partial:
        partial.mkdir()
        spec.save(str(partial))
        text.save(partial)


def _spec(model: TranslationModel) -> Any:
    sizes = model.sizes
    spec = import_ctranslate2().specs.TransformerSpec.from_config(
        (sizes.encoder_layers, sizes.decoder_layers), sizes.heads, pre_norm=sizes.pre_norm
    )
    spec.config.decoder_start_token, spec.config.add_source_eos = SPECIALS[EOS], True
    _copy(model.encoder.embedding, spec.encoder.embeddings[0])
    _copy(model.decoder.embedding, spec.decoder.embeddings)
    _copy(model.output or model.decoder.embedding, spec.decoder.projection)
    _copy_stack(model.encoder, spec.encoder)
    _copy_stack(model.decoder, spec.decoder)
    for layer, theirs in zip(model.decoder, spec.decoder.layer, strict=True):
        attention = layer.source_attention
        linears = [attention.query, attention.key_value, attention.output]
        _copy_block(layer.source_norm, linears, theirs.attention, theirs.attention.linear)
    return spec


def _copy_stack(stack: Stack, spec: Any) -> None:
    spec.position_encodings.encodings = stack.positions.numpy()
    if isinstance(stack.norm, nn.LayerNorm):
        _copy(stack.norm, spec.layer_norm)
    for layer, theirs in zip(stack, spec.layer, strict=True):
        mixer, attention, ffn = cast(SelfAttention, layer.mixer), theirs.self_attention, theirs.ffn
        linears = [mixer.query_key_value, mixer.output]
        _copy_block(layer.mixer_norm, linears, attention, attention.linear)
        linears = [layer.expand, layer.contract]
        _copy_block(layer.feed_forward_norm, linears, ffn, [ffn.linear_0, ffn.linear_1])


def _copy_block(norm: nn.Module, linears: list[nn.Linear], spec: Any, theirs: list[Any]) -> None:
    for module, part in zip([norm, *linears], [spec.layer_norm, *theirs], strict=True):
        _copy(module, part)


def _copy(module: nn.Module, spec: Any) -> None:
    names = {"weight": "gamma", "bias": "beta"} if isinstance(module, nn.LayerNorm) else {}
    for name, tensor in module.state_dict().items():
        # A copy, since CTranslate2 may scale a weight in place, and embeddings are shared.
        setattr(spec, names.get(name, name), tensor.numpy().copy())
