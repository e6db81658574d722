"""A loaded model, and the folder that we store one in.

unabridged.json       format version, arch, language pair, network settings, notes on its making
weights.safetensors
tokenizer/            the tokenizer's files as `transformers` lays them out, and config.json
"""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from unabridged.errors import ConfigError, ModelError
from unabridged.model.config import (
    ARCHS,
    CausalConfig,
    CommonConfig,
    NetworkConfig,
    SegmentalConfig,
    StepwiseConfig,
)
from unabridged.model.defaults import default_model
from unabridged.model.hf.families import check_family, is_causal, network_config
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
from unabridged.model.vocabulary import Vocabulary
from unabridged.model.weight_cache import cached, folder_stamp
from unabridged.text.languages import Language

# Importing torch takes seconds, and a model whose packed weights are cached does without it.
if TYPE_CHECKING:
    from unabridged.model.architectures import AnyNetwork
    from unabridged.model.causal import CausalNetwork
    from unabridged.model.network import Network

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    name: str
    network: "AnyNetwork | CausalNetwork"
    vocabulary: Vocabulary
    notes: dict[str, Any] = field(default_factory=dict)
    """How the model was made, as plain JSON. Nothing depends on it."""

    @property
    def config(self) -> CommonConfig | CausalConfig:
        return self.network.config

    @property
    def arch(self) -> str:
        archs = (name for name, kind in ARCHS.items() if type(self.config) is kind)
        return next(archs, "decoder-only")

    @property
    def transformer_config(self) -> NetworkConfig:
        if self.arch != "transformer":
            raise ModelError(f"model {self.name} is {self.arch}, and this needs a Transformer")
        return cast(NetworkConfig, self.config)

    @property
    def transformer(self) -> "Network":
        """The network, for work that no other kind can do."""
        return cast("Network", self.transformer_config and self.network)

    @property
    def trainable(self) -> "AnyNetwork":
        """The network, if it is of a kind that we train and store."""
        if self.arch not in ARCHS:
            raise ModelError(f"model {self.name} is a language model, which cannot be trained here")
        return cast("AnyNetwork", self.network)

    @property
    def max_source_length(self) -> int:
        """The most source subwords that the network can read."""
        return self.config.max_positions - len(self.vocabulary.frame.around([]))

    @property
    def max_target_length(self) -> int:
        """The most target subwords that it can write before it must stop."""
        config = self.config
        places = config.max_positions - len(self.vocabulary.frame.start)
        if isinstance(config, StepwiseConfig) and config.ending.kind == "multi":
            return min(places, config.ending.types - 1)
        return places

    def reaches(self, source: int, target: int) -> bool:
        """Whether it can translate so many subwords as so many."""
        if isinstance(self.config, SegmentalConfig):
            places = source + len(self.vocabulary.frame.around([]))
            if target > self.config.segment * places:
                return False
        return source <= self.max_source_length and target <= self.max_target_length

    def fingerprint(self) -> str:
        """A digest that changes with the weights or the language pair."""
        import torch

        digest = hashlib.sha256(f"{self.vocabulary.source} {self.vocabulary.target}".encode())
        for weight in self.network.parameters():
            digest.update(
                weight.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data
            )
        return digest.hexdigest()


class StoredModel(Model):
    """A model whose weights stay in their files until `network` is first used."""

    def __init__(
        self,
        name: str,
        vocabulary: Vocabulary,
        notes: dict[str, Any],
        config: CommonConfig,
        folder: Path,
        read: Callable[[], "AnyNetwork"],
    ) -> None:
        vars(self).update(name=name, vocabulary=vocabulary, notes=notes)
        self.folder, self._config, self._read = folder.resolve(), config, read
        self.stamp = folder_stamp(self.folder)
        self._network: AnyNetwork | None = None
        self._lock = threading.Lock()

    @property
    def is_unread(self) -> bool:
        """If so, nobody has changed the network, and what was cached of its files holds for it."""
        return self._network is None

    @property
    def config(self) -> CommonConfig:
        return self._config

    @property
    def network(self) -> "AnyNetwork":
        with self._lock, _naming(self.name):
            if self._network is None:
                if not self.folder.is_dir() or folder_stamp(self.folder) != self.stamp:
                    raise ModelError("its files have changed since it was loaded; start again")
                self._network = self._read()
            return self._network

    def fingerprint(self) -> str:
        if not self.is_unread:
            return super().fingerprint()
        name = f"digest of {self.folder} {self.vocabulary.source} {self.vocabulary.target}"
        return cached(name, self.stamp, super().fingerprint)


def load_model(
    name: str | Path | None,
    source: str | None = None,
    target: str | None = None,
    *,
    any_pair: bool = False,
    to_train: bool = False,
    prompt: str | None = None,
    causal: bool = False,
    lazily: bool = False,
) -> Model:
    """Load a folder of ours or a `transformers` checkpoint, from disk or the hub.

    With no name, load the pair's default. With `any_pair` and no language, a T5 takes the first
    pair that it lists. With `to_train` or a `prompt`, it takes one that it does not list. Only with
    `causal` may the model be a language model. `lazily` may give a `StoredModel`.
    """
    pair = (Language.parse(source) if source else None, Language.parse(target) if target else None)
    name = default_model(*pair) if name is None else str(name)
    with _naming(name):
        folder = locate_settings(name)
        if (folder / MANIFEST).exists():
            model = _load_ours(name, folder, pair, to_train, prompt)
        elif not (folder / "config.json").exists():
            raise ModelError(f"it holds neither {MANIFEST} nor config.json, so it is no model")
        elif not is_causal(read_json(folder / "config.json")):
            pair = first_task(folder) if any_pair and not any(pair) else pair
            model = _load_checkpoint(name, folder, pair, to_train, prompt)
        elif causal:
            return _load_causal(name, folder, pair, prompt)
        else:
            raise ModelError("it is a language model, and this needs a translation model")
    return model if lazily else Model(name, model.network, model.vocabulary, model.notes)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (ModelError, ConfigError) as error:
        raise ModelError(f"model {name}: {error}") from None
    except Exception as error:
        # The libraries that read these files raise plain Exception, among others, for damage.
        reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
        raise ModelError(f"model {name}: cannot be read ({reason}); get it again") from error


def save_model(model: Model, folder: Path, more: Mapping[str, bytes] | None = None) -> None:
    """Write the model, and `more` files by name, in place of any model in `folder`."""
    from safetensors.torch import save_file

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


def _load_causal(name: str, folder: Path, pair: Pair, prompt: str | None) -> Model:
    from unabridged.model.causal import read_causal, read_prompted

    vocabulary, config = read_prompted(folder, name, *both(pair), prompt)
    return Model(name, read_causal(with_weights(name, folder), config), vocabulary)


def _load_checkpoint(
    name: str, folder: Path, pair: Pair, to_train: bool, prompt: str | None
) -> StoredModel:
    settings = read_json(folder / "config.json")
    check_family(settings)
    config = network_config(settings, True)
    vocabulary = _vocabulary(folder, config, pair, to_train, prompt)
    folder = with_weights(name, folder).resolve()

    def read() -> "Network":
        from unabridged.model.hf.checkpoint import read_checkpoint

        return read_checkpoint(folder)

    return StoredModel(name, vocabulary, {}, config, folder, read)


def _load_ours(
    name: str, folder: Path, pair: Pair, to_train: bool, prompt: str | None
) -> StoredModel:
    manifest = read_json(folder / MANIFEST)
    if manifest.get("arch") == "phrase":
        raise ModelError("it is phrase-based, and this needs a neural model")
    if manifest["format_version"] != FORMAT_VERSION:
        raise ModelError(
            f"its format is version {manifest['format_version']}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade Unabridged"
        )
    if (arch := manifest.get("arch", "transformer")) not in ARCHS:
        raise ModelError(f"its arch {arch} is not of this release; upgrade Unabridged")
    config = ARCHS[arch](**manifest["network"])
    pair = (
        pair[0] or Language.parse(manifest["source"]),
        pair[1] or Language.parse(manifest["target"]),
    )
    vocabulary = _vocabulary(folder / "tokenizer", config, pair, to_train, prompt)
    folder = with_weights(name, folder).resolve()

    def read() -> "AnyNetwork":
        from safetensors.torch import load_file

        from unabridged.model.architectures import NETWORKS
        from unabridged.model.hf.checkpoint import fill

        network: AnyNetwork = NETWORKS[arch](config)
        return fill(network, load_file(folder / "weights.safetensors"))

    return StoredModel(name, vocabulary, manifest["notes"], config, folder, read)


def _vocabulary(
    folder: Path, config: CommonConfig, pair: Pair, to_train: bool, prompt: str | None
) -> Vocabulary:
    vocabulary = read_vocabulary(folder, config, pair, prompt)
    if not (to_train or prompt):
        check_task(folder, vocabulary.source, vocabulary.target)
    return vocabulary
