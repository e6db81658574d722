"""Writing a folder that `transformers` loads.

A model with the usual EoS becomes a plain checkpoint of its family. Any other ending is no part of
those classes, so the folder then carries it as code, made of `endings.py` and `hook.py`.
"""

import inspect
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from unabridged.model import endings
from unabridged.model.config import NetworkConfig
from unabridged.model.export import hook
from unabridged.model.export.common import Export, write_json
from unabridged.model.hf.checkpoint import LEARNED_POSITION_OFFSET, their_name
from unabridged.model.hf.families import T5_FAMILIES, weight_names

_CLASSES = {
    "t5": ("T5Config", "T5ForConditionalGeneration"),
    "mt5": ("MT5Config", "MT5ForConditionalGeneration"),
    "marian": ("MarianConfig", "MarianMTModel"),
    "m2m_100": ("M2M100Config", "M2M100ForConditionalGeneration"),
    "mbart": ("MBartConfig", "MBartForConditionalGeneration"),
}
_ACTIVATION_NAMES = {"gelu_tanh": "gelu_new"}
# Old checkpoints keep settings for generation in config.json, where they are no longer allowed.
_STALE = ("max_length", "num_beams", "bad_words_ids", "early_stopping", "torch_dtype")
_CODE = "modeling_unabridged"
_HEADER = '''"""A translation model with its own way of stopping, written by Unabridged."""

from __future__ import annotations

from torch.nn import Linear
'''
_FOOTER = """

class UnabridgedConfig(transformers.{config}):
    model_type = "unabridged_{family}"


class UnabridgedModel(transformers.{model}):
    config_class = UnabridgedConfig

    def __init__(self, config):
        super().__init__(config)
        attach_ending(self, build_ending)
"""


def export_transformers(export: Export, folder: Path) -> None:
    settings = _settings(export)
    with export.writing(folder, "transformers") as temporary:
        if export.network.config.ending.kind != "single":
            settings |= _custom_settings(export)
            (temporary / f"{_CODE}.py").write_text(_code(export.family), encoding="utf-8")
        write_json(temporary / "config.json", settings)
        write_json(temporary / "generation_config.json", _generation(export))
        save_file(_weights(export), temporary / "model.safetensors", {"format": "pt"})
        # safetensors leaves its file readable by the owner alone.
        shutil.copymode(temporary / "config.json", temporary / "model.safetensors")


def _settings(export: Export) -> dict[str, Any]:
    config = export.network.config
    settings = {key: value for key, value in export.settings.items() if key not in _STALE}
    settings |= {"architectures": [_CLASSES[export.family][1]], "dtype": "float32"}
    if export.family in T5_FAMILIES:
        return settings | {
            "num_layers": config.encoder.layers,
            "num_decoder_layers": config.decoder.layers,
            "dropout_rate": config.dropout,
        }
    return settings | _bart_settings(config)


def _bart_settings(config: NetworkConfig) -> dict[str, Any]:
    settings = {
        "d_model": config.width,
        "decoder_vocab_size": config.target_vocabulary,
        "activation_function": _ACTIVATION_NAMES.get(config.activation, config.activation),
        "scale_embedding": config.embedding_scale != 1,
        "max_position_embeddings": config.max_positions,
        "dropout": config.dropout,
    }
    for side, stack in (("encoder", config.encoder), ("decoder", config.decoder)):
        settings[f"{side}_layers"] = stack.layers
        settings[f"{side}_attention_heads"] = stack.heads
        settings[f"{side}_ffn_dim"] = stack.feed_forward
    return settings


def _generation(export: Export) -> dict[str, Any]:
    start = export.frame.start
    settings = {
        "decoder_start_token_id": start[0],
        "eos_token_id": export.network.config.eos,
        "pad_token_id": export.tokenizer.pad_token_id,
        "suppress_tokens": [token for token in export.frame.banned if token not in start[1:]],
        "num_beams": 4,
        "max_length": export.model.max_target_length + len(start),
    }
    return settings | ({"forced_bos_token_id": start[1]} if len(start) > 1 else {})


def _weights(export: Export) -> dict[str, Tensor]:
    network, family = export.network, export.family
    stored = {name: weight.cpu() for name, weight in network.state_dict().items()}
    inner = "" if family in T5_FAMILIES else "model."
    weights = {}
    if "source_embedding" in stored:
        weights[f"{inner}encoder.embed_tokens.weight"] = stored.pop("source_embedding")
        weights[f"{inner}decoder.embed_tokens.weight"] = stored.pop("embedding")
    else:
        weights[f"{inner}shared.weight"] = stored.pop("embedding")
    if "output" in stored:
        weights["lm_head.weight"] = stored.pop("output")
    if "output_bias" in stored:
        weights["final_logits_bias"] = stored.pop("output_bias")[None]

    names = weight_names(family, network.config)
    for name, weight in stored.items():
        if name.endswith(".positions"):
            weight = torch.nn.functional.pad(weight, (0, 0, LEARNED_POSITION_OFFSET, 0))
        weights[name if name.startswith("ending.") else their_name(name, names)] = weight
    return {name: weight.contiguous() for name, weight in weights.items()}


def _custom_settings(export: Export) -> dict[str, Any]:
    """A type of its own stops `transformers` from loading the model without its ending."""
    frame = export.frame
    return {
        "model_type": f"unabridged_{export.family}",
        "architectures": ["UnabridgedModel"],
        "auto_map": {
            "AutoConfig": f"{_CODE}.UnabridgedConfig",
            "AutoModelForSeq2SeqLM": f"{_CODE}.UnabridgedModel",
        },
        "unabridged": {
            "network": export.network.config.model_dump(),
            "source_frame": len(frame.around([])),
            "target_frame": len(frame.start),
        },
    }


def _code(family: str) -> str:
    """One module that needs only torch and `transformers`."""
    lines = [
        line
        for module in (endings, hook)
        for line in inspect.getsource(module).splitlines(keepends=True)
        if not line.startswith("from unabridged")
    ]
    config, model = _CLASSES[family]
    footer = _FOOTER.format(config=config, model=model, family=family)
    return f"{_HEADER}import transformers\n\n{''.join(lines)}{footer}"
