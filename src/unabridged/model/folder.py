"""A loaded model, and the folder that we store one in.

unabridged.json       format version, arch, language pair, network settings, notes on its making
weights.safetensors
tokenizer/            the tokenizer's files as `transformers` lays them out, and config.json
"""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import torch
from safetensors.torch import load_file, save_file

from unabridged.errors import ConfigError, ModelError
from unabridged.model.causal import CausalNetwork, is_causal, read_causal, read_prompted
from unabridged.model.config import (
    CommonConfig,
    FlowConfig,
    NetworkConfig,
    RecurrentConfig,
    SegmentalConfig,
)
from unabridged.model.defaults import default_model
from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.hf.checkpoint import fill, read_checkpoint
from unabridged.model.hf.families import check_family, network_config
from unabridged.model.hf.pairs import Pair, both, check_task, first_task, list_task
from unabridged.model.hf.tokenizer_files import read_vocabulary
from unabridged.model.locate import (
    MANIFEST,
    MODEL_FOLDER,
    TOKENIZER_FILES,
    locate_settings,
    read_json,
    with_weights,
)
from unabridged.model.network import Network
from unabridged.model.recurrent import RecurrentNetwork
from unabridged.model.segmental import SegmentalNetwork
from unabridged.model.stepwise import Stepwise
from unabridged.model.vocabulary import Vocabulary
from unabridged.text.languages import Language

FORMAT_VERSION = 1

AnyNetwork: TypeAlias = Network | SegmentalNetwork | RecurrentNetwork | FlowNetwork
_ARCHS: dict[str, tuple[type[AnyNetwork], type[Any]]] = {
    "transformer": (Network, NetworkConfig),
    "npmt": (SegmentalNetwork, SegmentalConfig),
    "lstm": (RecurrentNetwork, RecurrentConfig),
    "flowseq": (FlowNetwork, FlowConfig),
}


@dataclass(frozen=True)
class Model:
    name: str
    network: AnyNetwork | CausalNetwork
    vocabulary: Vocabulary
    notes: dict[str, Any] = field(default_factory=dict)
    """How the model was made, as plain JSON. Nothing depends on it."""

    @property
    def arch(self) -> str:
        archs = (name for name, (kind, _) in _ARCHS.items() if isinstance(self.network, kind))
        return next(archs, "decoder-only")

    @property
    def transformer(self) -> Network:
        """The network, for work that no other kind can do."""
        if not isinstance(self.network, Network):
            raise ModelError(f"model {self.name} is {self.arch}, and this needs a Transformer")
        return self.network

    @property
    def trainable(self) -> AnyNetwork:
        """The network, if it is of a kind that we train and store."""
        if isinstance(self.network, CausalNetwork):
            raise ModelError(f"model {self.name} is a language model, which cannot be trained here")
        return self.network

    @property
    def max_source_length(self) -> int:
        """The most source subwords that the network can read."""
        return self.network.config.max_positions - len(self.vocabulary.frame.around([]))

    @property
    def max_target_length(self) -> int:
        """The most target subwords that it can write before it must stop."""
        places = self.network.config.max_positions - len(self.vocabulary.frame.start)
        ending = self.network.ending.max_length if isinstance(self.network, Stepwise) else None
        return min(places, ending or places)

    def reaches(self, source: int, target: int) -> bool:
        """Whether it can translate so many subwords as so many."""
        if isinstance(self.network, SegmentalNetwork):
            places = source + len(self.vocabulary.frame.around([]))
            if target > self.network.config.segment * places:
                return False
        return source <= self.max_source_length and target <= self.max_target_length

    def fingerprint(self) -> str:
        """A digest that changes with the weights or the language pair."""
        digest = hashlib.sha256(f"{self.vocabulary.source} {self.vocabulary.target}".encode())
        for weight in self.network.parameters():
            digest.update(
                weight.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data
            )
        return digest.hexdigest()


def load_model(
    name: str | Path | None,
    source: str | None = None,
    target: str | None = None,
    *,
    any_pair: bool = False,
    to_train: bool = False,
    prompt: str | None = None,
    causal: bool = False,
) -> Model:
    """Load a folder of ours or a `transformers` checkpoint, from disk or the hub.

    With no name, load the pair's default. With `any_pair` and no language, a T5 takes the first
    pair that it lists. With `to_train` or a `prompt`, it takes one that it does not list. Only with
    `causal` may the model be a language model.
    """
    pair = (Language.parse(source) if source else None, Language.parse(target) if target else None)
    name = default_model(*pair) if name is None else str(name)
    try:
        folder = locate_settings(name)
        if (folder / MANIFEST).exists():
            return _load_ours(name, folder, pair, to_train, prompt)
        if not (folder / "config.json").exists():
            raise ModelError(f"it holds neither {MANIFEST} nor config.json, so it is no model")
        if is_causal(read_json(folder / "config.json")):
            if not causal:
                raise ModelError("it is a language model, and this needs a translation model")
            vocabulary, config = read_prompted(folder, name, *both(pair), prompt)
            return Model(name, read_causal(with_weights(name, folder), config), vocabulary)
        pair = first_task(folder) if any_pair and not any(pair) else pair
        return _load_checkpoint(name, folder, pair, to_train, prompt)
    except (ModelError, ConfigError) as error:
        raise ModelError(f"model {name}: {error}") from None
    except Exception as error:
        # The libraries that read these files raise plain Exception, among others, for damage.
        reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
        raise ModelError(f"model {name}: cannot be read ({reason}); get it again") from error


def save_model(model: Model, folder: Path, more: Mapping[str, bytes] | None = None) -> None:
    """Write the model, and `more` files by name, in place of any model in `folder`."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "arch": model.arch,
        "source": str(model.vocabulary.source),
        "target": str(model.vocabulary.target),
        "network": model.trainable.config.model_dump(),
        "notes": model.notes,
    }
    weights = {name: w.cpu().contiguous() for name, w in model.network.state_dict().items()}
    with MODEL_FOLDER.replacing(folder) as temporary:
        copy_tokenizer(model, temporary / "tokenizer")
        for name, content in (more or {}).items():
            (temporary / name).write_bytes(content)
        save_file(weights, temporary / "weights.safetensors")
        (temporary / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        # safetensors writes for the owner alone, whatever the umask.
        shutil.copymode(temporary / MANIFEST, temporary / "weights.safetensors")


def copy_tokenizer(model: Model, folder: Path) -> None:
    folder.mkdir()
    for name in TOKENIZER_FILES:
        if (model.vocabulary.folder / name).exists():
            shutil.copyfile(model.vocabulary.folder / name, folder / name)
    list_task(folder, model.vocabulary.source, model.vocabulary.target)


def _load_checkpoint(
    name: str, folder: Path, pair: Pair, to_train: bool, prompt: str | None
) -> Model:
    settings = read_json(folder / "config.json")
    check_family(settings)
    vocabulary = _vocabulary(folder, network_config(settings, True), pair, to_train, prompt)
    return Model(name, read_checkpoint(with_weights(name, folder)), vocabulary)


def _load_ours(name: str, folder: Path, pair: Pair, to_train: bool, prompt: str | None) -> Model:
    manifest = read_json(folder / MANIFEST)
    if manifest.get("arch") == "phrase":
        raise ModelError("it is phrase-based, and this needs a neural model")
    if manifest["format_version"] != FORMAT_VERSION:
        raise ModelError(
            f"its format is version {manifest['format_version']}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade Unabridged"
        )
    if (arch := manifest.get("arch", "transformer")) not in _ARCHS:
        raise ModelError(f"its arch {arch} is not of this release; upgrade Unabridged")
    kind, config = _ARCHS[arch]
    blank = kind(config(**manifest["network"]))
    pair = (
        pair[0] or Language.parse(manifest["source"]),
        pair[1] or Language.parse(manifest["target"]),
    )
    vocabulary = _vocabulary(folder / "tokenizer", blank.config, pair, to_train, prompt)
    filled = fill(blank, load_file(with_weights(name, folder) / "weights.safetensors"))
    return Model(name, filled, vocabulary, manifest["notes"])


def _vocabulary(
    folder: Path, config: CommonConfig, pair: Pair, to_train: bool, prompt: str | None
) -> Vocabulary:
    vocabulary = read_vocabulary(folder, config, pair, prompt)
    if not (to_train or prompt):
        check_task(folder, vocabulary.source, vocabulary.target)
    return vocabulary
