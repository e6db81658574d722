"""Writing a model for other libraries: what their formats share."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unabridged.errors import ModelError
from unabridged.model.folder import Model
from unabridged.model.locate import TOKENIZER_FILES, read_json
from unabridged.model.network import Network
from unabridged.model.vocabulary import Frame
from unabridged.text.output_folder import FolderKind

FORMAT_VERSION = 1
RECORD = "unabridged-export.json"
EXPORT_FOLDER = FolderKind(
    "an earlier export",
    RECORD,
    (
        *TOKENIZER_FILES,
        *("generation_config.json", "model.safetensors", "modeling_unabridged.py", "model.bin"),
        *(f"{side}_vocabulary.json" for side in ("shared", "source", "target")),
    ),
)


@dataclass(frozen=True)
class Export:
    """A model, with the `transformers` tokenizer and settings of its family."""

    model: Model
    tokenizer: Any
    settings: dict[str, Any]

    @staticmethod
    def of(model: Model) -> "Export":
        if model.transformer.front:
            raise ModelError(
                f"model {model.name} has an --encoder or sde, which other libraries cannot run"
            )
        if kind := model.transformer.config.context_kind:
            raise ModelError(
                f"model {model.name} reads context by its {kind}, which other libraries cannot "
                "run; export the model that it was trained from"
            )
        from transformers import AutoTokenizer

        folder, frame = model.vocabulary.folder, model.vocabulary.frame
        settings = read_json(folder / "config.json")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
            tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        if settings["model_type"] in ("m2m_100", "mbart"):
            tags = [(frame.before or frame.after)[-1], frame.start[-1]]
            source, target = (tag.strip("_") for tag in tokenizer.convert_ids_to_tokens(tags))
            tokenizer = AutoTokenizer.from_pretrained(
                folder, local_files_only=True, src_lang=source, tgt_lang=target
            )
        return Export(model, tokenizer, settings)

    @property
    def network(self) -> Network:
        return self.model.transformer

    @property
    def frame(self) -> Frame:
        return self.model.vocabulary.frame

    @property
    def family(self) -> str:
        return str(self.settings["model_type"])

    @property
    def prefix(self) -> str:
        """What callers must put before each source text, as the tokenizer does not."""
        if not self.frame.before or self.family in ("m2m_100", "mbart"):
            return ""
        pieces = self.tokenizer.convert_ids_to_tokens(list(self.frame.before))
        return "".join(pieces).replace("\u2581", " ").strip() + " "

    @contextmanager
    def writing(self, folder: Path, format_name: str, **details: object) -> Iterator[Path]:
        """Give a folder that holds the tokenizer. Once filled, it takes the place of `folder`."""
        vocabulary = self.model.vocabulary
        record = {
            "format_version": FORMAT_VERSION,
            "format": format_name,
            "source": str(vocabulary.source),
            "target": str(vocabulary.target),
            "source_prefix": self.prefix,
        }
        with EXPORT_FOLDER.replacing(folder) as temporary:
            self.tokenizer.save_pretrained(temporary)
            write_json(temporary / RECORD, record | details)
            yield temporary


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
