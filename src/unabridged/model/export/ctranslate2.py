"""Writing a folder that CTranslate2 loads.

Its own converter assumes that a Marian decoder starts from zeros, which training makes untrue. So
the weights go straight into its specification.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from unabridged.errors import ModelError, require
from unabridged.model.config import NetworkConfig
from unabridged.model.export.common import Export
from unabridged.model.layers import Attention, Layer, Norm
from unabridged.model.stack import Stack

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_tanh": "GELUTanh", "swish": "SWISH"}
_NEVER = -1e4


@torch.no_grad()
def export_ctranslate2(export: Export, folder: Path, quantization: str = "float32") -> None:
    if (kind := export.network.config.ending.kind) != "single":
        raise ModelError(
            f"CTranslate2 can stop only on one plain EoS token, and this model's ending is "
            f"{kind!r}; use --format transformers, or run it with `unabridged translate`"
        )
    spec = _specification(export)
    spec.validate()
    spec.optimize(quantization=quantization)
    tags = export.tokenizer.convert_ids_to_tokens(list(export.frame.start[1:]))
    with export.writing(folder, "ctranslate2", target_prefix=tags) as temporary:
        spec.save(str(temporary))


def _specification(export: Export) -> Any:
    specs = require("ctranslate2.specs", "export")
    network, config = export.network, export.network.config
    shape = {
        "pre_norm": config.pre_norm,
        "activation": specs.Activation[_ACTIVATIONS[config.activation]],
        "layernorm_embedding": config.embedding_norm,
        "relative_attention_bias": config.positions == "relative",
        "ffn_glu": config.gated,
        "rms_norm": config.norm == "rms",
    }
    encoder = specs.TransformerEncoderSpec(config.encoder.layers, config.encoder.heads, **shape)
    decoder = specs.TransformerDecoderSpec(config.decoder.layers, config.decoder.heads, **shape)
    _fill_stack(encoder, network.encoder)
    _fill_stack(decoder, network.decoder)
    encoder.embeddings[0].weight = _array(network.source_table)
    decoder.embeddings.weight = _array(network.embedding)
    decoder.projection.weight = _array(network.output_table)
    if network.output_bias is not None:
        decoder.projection.bias = _array(network.output_bias).copy()
    if export.family == "marian":
        # Opus-MT never learnt to avoid this token: `transformers` added it, and bans it.
        decoder.projection.bias[export.tokenizer.pad_token_id] = _NEVER
    if config.output_scale != 1:
        decoder.scale_outputs = config.output_scale

    spec = specs.TransformerSpec(encoder, decoder)
    source, target = _pieces(export)
    spec.register_source_vocabulary(source)
    spec.register_target_vocabulary(target)
    spec.config.decoder_start_token = target[export.frame.start[0]]
    spec.config.eos_token = target[config.eos]
    spec.config.layer_norm_epsilon = config.norm_epsilon
    return spec


def _pieces(export: Export) -> tuple[list[str], list[str]]:
    """A distinct name for every row of the source table, and of the target table."""
    vocabulary, config = export.model.vocabulary, export.network.config
    added = {token: piece for piece, token in export.tokenizer.get_vocab().items()}
    # M2M-100's language tags are in no table.
    tags = [*export.frame.before, *export.frame.start]
    added |= zip(tags, export.tokenizer.convert_ids_to_tokens(tags), strict=True)
    source, target = (
        [subwords.piece(row) or added.get(row, f"<unused_{row}>") for row in range(size)]
        for subwords, size in (
            (vocabulary.source_subwords, config.source_vocabulary),
            (vocabulary.target_subwords, config.target_vocabulary),
        )
    )
    return source, target


def _fill_stack(spec: Any, stack: Stack) -> None:
    config = stack.config
    spec.scale_embeddings = config.embedding_scale if config.embedding_scale != 1 else False
    if stack.positions is not None:
        spec.position_encodings.encodings = _array(stack.positions)
    if stack.first_norm is not None:
        _fill_norm(spec.layernorm_embedding, stack.first_norm)
    if stack.last_norm is not None:
        _fill_norm(spec.layer_norm, stack.last_norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        assert isinstance(layer, Layer)
        _fill_layer(layer_spec, layer, config)
        if stack.relative is not None:
            own = layer_spec.self_attention
            own.relative_attention_bias = _array(stack.relative)
            own.relative_attention_max_distance = np.int32(config.relative_reach)


def _fill_layer(spec: Any, layer: Layer, config: NetworkConfig) -> None:
    own, cross, feed = layer.attention, layer.cross, layer.feed_forward
    _fill_attention(spec.self_attention, own, [[own.query, own.key, own.value]], config)
    if cross is not None:
        _fill_attention(spec.attention, cross, [[cross.query], [cross.key, cross.value]], config)
    _fill_norm(spec.ffn.layer_norm, feed.norm)
    _fill_linear(spec.ffn.linear_0, [feed.up])
    _fill_linear(spec.ffn.linear_1, [feed.down])
    if feed.gate is not None:
        _fill_linear(spec.ffn.linear_0_noact, [feed.gate])


def _fill_attention(
    spec: Any, attention: Attention, fused: list[list[Any]], config: NetworkConfig
) -> None:
    _fill_norm(spec.layer_norm, attention.norm)
    for linear, parts in zip(spec.linear, [*fused, [attention.out]], strict=True):
        _fill_linear(linear, parts)
    if not config.scale_attention:
        spec.queries_scale = 1.0


def _fill_linear(spec: Any, parts: list[Any]) -> None:
    spec.weight = _array(torch.cat([part.weight for part in parts]))
    if parts[0].bias is not None:
        spec.bias = _array(torch.cat([part.bias for part in parts]))


def _fill_norm(spec: Any, norm: Norm) -> None:
    spec.gamma = _array(norm.weight)
    if norm.bias is not None:
        spec.beta = _array(norm.bias)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()
