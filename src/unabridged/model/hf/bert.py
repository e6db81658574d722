"""Reading a BERT, RoBERTa or XLM-R checkpoint as a `PretrainedEncoder`."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from unabridged.errors import ModelError
from unabridged.model.config import PretrainedConfig, StackConfig
from unabridged.model.hf.checkpoint import read_weights
from unabridged.model.locate import explained, locate, read_json

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
_IN_A_LAYER = {
    "attention.query": "attention.self.query",
    "attention.key": "attention.self.key",
    "attention.value": "attention.self.value",
    "attention.out": "attention.output.dense",
    "attention.norm": "attention.output.LayerNorm",
    "feed_forward.up": "intermediate.dense",
    "feed_forward.down": "output.dense",
    "feed_forward.norm": "output.LayerNorm",
}
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}


class Bert(NamedTuple):
    config: PretrainedConfig
    weights: dict[str, Tensor]
    tokenizer: Path


def read_bert(name: str, mixed: int) -> Bert:
    """`mixed` layers are chosen evenly, from the top down to the embeddings."""
    with explained(f"encoder {name}", "--encoder"):
        return bert_in(locate(name), mixed)


def bert_in(folder: Path, mixed: int) -> Bert:
    settings = read_json(folder / "config.json")
    family = settings.get("model_type")
    if (
        family not in _FAMILIES
        or settings.get("hidden_act") != "gelu"
        or settings.get("position_embedding_type", "absolute") != "absolute"
    ):
        raise ModelError(
            "it is no plain BERT, RoBERTa or XLM-R; try google-bert/bert-base-multilingual-cased"
        )
    if not (folder / "tokenizer.json").exists():
        raise ModelError("it has no tokenizer.json; save its fast tokenizer beside it")
    stored = {}
    for name, weight in read_weights(folder).items():
        module, _, last = re.sub(r"^(bert|roberta)\.", "", name).rpartition(".")
        stored[f"{module}.{_OLD_NAMES.get(last, last)}"] = weight.float()

    # RoBERTa counts places from after its padding token. One sentence is all of the first type.
    unused = 0 if family == "bert" else settings["pad_token_id"] + 1
    positions = stored["embeddings.position_embeddings.weight"][unused:]
    weights = {
        "words": stored["embeddings.word_embeddings.weight"],
        "stack.positions": positions + stored["embeddings.token_type_embeddings.weight"][0],
    }
    layers, heads = settings["num_hidden_layers"], settings["num_attention_heads"]
    modules = {"stack.first_norm": "embeddings.LayerNorm"} | {
        f"stack.layers.{number}.{ours}": f"encoder.layer.{number}.{theirs}"
        for number in range(layers)
        for ours, theirs in _IN_A_LAYER.items()
    }
    for ours, theirs in modules.items():
        weights |= {f"{ours}.{last}": stored[f"{theirs}.{last}"] for last in ("weight", "bias")}
    config = PretrainedConfig(
        width=settings["hidden_size"],
        size=StackConfig(
            layers=layers,
            heads=heads,
            head_width=settings["hidden_size"] // heads,
            feed_forward=settings["intermediate_size"],
        ),
        max_positions=len(positions),
        norm_epsilon=settings.get("layer_norm_eps", 1e-12),
        mixed=sorted({round(layer) for layer in np.linspace(layers, 0, mixed).tolist()}),
    )
    return Bert(config, weights, folder / "tokenizer.json")
