"""Finding a model's files, here or on the hub, and reading them without running any code."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unabridged.errors import ModelError
from unabridged.text.output_folder import FolderKind

MANIFEST = "unabridged.json"
ENCODER_TOKENIZER = "encoder.json"
"""In a model of ours, the `tokenizer.json` of its pretrained encoder."""
ZERO_SHOT = "zero_shot.json"
TOKENIZER_FILES = (
    ZERO_SHOT,
    ENCODER_TOKENIZER,
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "spiece.model",
    "sentencepiece.bpe.model",
    "source.spm",
    "target.spm",
    "vocab.json",
    "target_vocab.json",
)
CURVE = "learning-curve.png"
_TABLES = ("sources", "phrases", "targets", "ngrams", "forward", "reverse", "ibm")
MODEL_FOLDER = FolderKind(
    "an Unabridged model",
    MANIFEST,
    (
        *("weights.safetensors", CURVE, *(f"tokenizer/{name}" for name in TOKENIZER_FILES)),
        *("words.json", "source.spm", "target.spm", *(f"tables/{name}.*.npy" for name in _TABLES)),
    ),
)
# In order of preference. Repositories often hold the same weights in several formats.
WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")
_SMALL_FILES = (
    *TOKENIZER_FILES,
    *(MANIFEST, "tokenizer/*", "merges.txt", "tokenizer.model", "chat_template.jinja"),
    *("model.safetensors.index.json", "pytorch_model.bin.index.json"),
)
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def locate(name: str) -> Path:
    """The folder called `name`, or the hub repository of that name, downloaded once."""
    return with_weights(name, locate_settings(name))


def locate_settings(name: str) -> Path:
    """As `locate`, but only the small files are fetched, so that a model can be refused early."""
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    if path.exists():
        raise ModelError("it is a file; name the folder that holds the model")
    if not _HUB_NAME.fullmatch(name):
        raise ModelError("there is no such folder; check the path")
    return _cached(name) or _download(name, _SMALL_FILES)


def with_weights(name: str, folder: Path) -> Path:
    """Fetch the weights of the very revision that `locate_settings` found."""
    if Path(name).expanduser().is_dir() or _is_whole(folder):
        return folder
    for pattern in ("weights.safetensors",) if (folder / MANIFEST).exists() else WEIGHT_FILES:
        _download(name, [pattern], revision=folder.name)
        if any(folder.glob(pattern)):
            break
    return folder


@contextmanager
def explained(subject: str, flag: str) -> Iterator[None]:
    """Turn a failure to read a model that `flag` names into one clear error."""
    try:
        yield
    except ModelError as error:
        reason = str(error).replace("--model", flag)
        raise ModelError(f"{subject}: {reason}") from None
    except Exception as error:
        # The libraries that read these files raise plain Exception, among others, for damage.
        reason = str(error).strip().partition("\n")[0][:200]
        raise ModelError(f"{subject}: cannot be read ({reason}); get it again") from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"cannot read its {path.name}: {error.strerror}") from None
    except ValueError as error:
        raise ModelError(f"its {path.name} is damaged ({error}); get it again") from None
    if not isinstance(value, dict):
        raise ModelError(f"its {path.name} does not hold a JSON object; get it again")
    return value


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        found = [try_to_load_from_cache(name, file) for file in ("config.json", MANIFEST)]
    except HFValidationError:
        raise ModelError("it is neither a folder nor a hub name; check the spelling") from None
    folders = [Path(file).parent for file in found if isinstance(file, str)]
    return next((folder for folder in folders if _is_whole(folder)), None)


def _is_whole(folder: Path) -> bool:
    """Whether a download finished: weights are fetched last, and every shard must be there."""
    if (folder / MANIFEST).exists():
        return (folder / "weights.safetensors").exists()
    has_tokenizer = any(folder.glob("*.spm")) or any(folder.glob("*.model"))
    if not has_tokenizer and not (folder / "tokenizer.json").exists():
        return False
    for pattern in WEIGHT_FILES:
        if shards := list(folder.glob(pattern)):
            total = re.search(r"-of-(\d+)\.", shards[0].name)
            return total is None or len(shards) == int(total[1])
    return False


def _download(name: str, patterns: Sequence[str], revision: str | None = None) -> Path:
    from huggingface_hub import errors, snapshot_download

    # It warns when a pattern matches no file, which is how we learn the format of the weights.
    log = logging.getLogger(snapshot_download.__module__)
    log.addFilter(_is_no_miss)
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
        refusal = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
    except errors.OfflineModeIsEnabled:
        refusal = None
    if isinstance(refusal, errors.GatedRepoError):
        raise ModelError(
            f"it is gated; accept its terms at huggingface.co/{name}, and run: hf auth login"
        )
    if not isinstance(refusal, errors.HfHubHTTPError):
        raise ModelError(
            "there is no such folder or cached model, and the hub cannot supply it; "
            "check the name and the network, or give --model a folder"
        )
    status = refusal.response.status_code
    if status == 429 or status >= 500:
        raise ModelError(f"the hub is busy or down (HTTP {status}); try again in a few minutes")
    raise ModelError(
        f"there is no such folder, and the hub refused it (HTTP {status}); "
        "check the name, or give another --model"
    )


def _is_no_miss(record: logging.LogRecord) -> bool:
    return not record.getMessage().startswith("No files matched")
