"""Reading a `transformers` checkpoint into our network."""

import pickle
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor

from unabridged.errors import ModelError
from unabridged.model.hf.families import T5_FAMILIES, network_config, weight_names
from unabridged.model.locate import WEIGHT_FILES, read_json
from unabridged.model.network import Network

# mBART's table of positions starts with two rows that it never uses.
LEARNED_POSITION_OFFSET = 2

Filled = TypeVar("Filled", bound=torch.nn.Module)


def read_checkpoint(folder: Path) -> Network:
    settings = read_json(folder / "config.json")
    stored = read_weights(folder)

    # A tied table is saved under any one of its names, or under all of them.
    def table(*names: str) -> Tensor:
        found = (
            stored.get(prefix + name + ".weight") for name in names for prefix in ("", "model.")
        )
        weight = next((weight for weight in found if weight is not None), None)
        if weight is None:
            raise ModelError(f"its weights lack {names[0]}; get the model again")
        return weight

    embedding = table("decoder.embed_tokens", "shared", "lm_head")
    source_embedding = table("encoder.embed_tokens", "shared", "decoder.embed_tokens", "lm_head")
    output = embedding if is_tied(settings) else stored.get("lm_head.weight", embedding)
    config = network_config(settings, tied_output=_same(output, embedding))
    config = config.replace(shared_embeddings=_same(source_embedding, embedding))
    bias = stored.get("final_logits_bias", torch.zeros(config.target_vocabulary))
    weights = {
        "embedding": embedding,
        "source_embedding": source_embedding,
        "output": output,
        "output_bias": bias.flatten(),
    }

    network = Network(config)
    names = weight_names(settings["model_type"], config)
    for name in network.state_dict().keys() - weights.keys():
        theirs = their_name(name, names)
        if theirs not in stored:
            raise ModelError(f"its weights lack {theirs}; get the model again")
        unused = LEARNED_POSITION_OFFSET if name.endswith(".positions") else 0
        weights[name] = stored[theirs][unused:]
    return fill(network, {name: weights[name] for name in network.state_dict()})


def is_tied(settings: dict[str, Any]) -> bool:
    """Whether a stored output layer is to be ignored, as some Opus-MT repositories' is stale.

    A T5's settings cannot tell: `transformers` saves some as tied that are not.
    """
    return settings["model_type"] not in T5_FAMILIES and settings.get("tie_word_embeddings", True)


def their_name(name: str, names: dict[str, str]) -> str:
    """The `transformers` name of one of our weights, given the family's `weight_names`."""
    module, _, last = name.rpartition(".")
    return names.get(name) or f"{names[module]}.{last}"


def fill(network: Filled, weights: dict[str, Tensor]) -> Filled:
    """Hand the weights to the network, in float32, and ready it for translating."""
    try:
        network.load_state_dict({name: w.float() for name, w in weights.items()}, assign=True)
    except RuntimeError as error:
        first = str(error).splitlines()[1].strip()[:200]
        raise ModelError(f"its weights do not fit its settings: {first}") from None
    return network.eval()


def _same(first: Tensor, second: Tensor) -> bool:
    return first is second or torch.equal(first, second)


def read_weights(folder: Path) -> dict[str, Tensor]:
    for pattern in WEIGHT_FILES:
        if paths := sorted(folder.glob(pattern)):
            return {name: weight for path in paths for name, weight in _read_file(path).items()}
    raise ModelError("it has neither model.safetensors nor pytorch_model.bin")


def _read_file(path: Path) -> dict[str, Tensor]:
    if path.suffix == ".safetensors":
        return load_file(path)
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except pickle.UnpicklingError:
        raise ModelError(
            f"its {path.name} holds more than plain weights, and loading it could run code; "
            "ask its maker for safetensors"
        ) from None
