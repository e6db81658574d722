"""The multilingual encoders for which fitted numbers are shipped, and finding their files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, models, normalizers

from unabridged.errors import ModelError
from unabridged.model.locate import explained, locate, read_json
from unabridged.text.languages import Language

# Those that its makers list for it.
_SMALL_LANGUAGES = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)


@dataclass(frozen=True)
class EncoderKind:
    name: str
    repository: str
    vocabulary: int
    width: int
    mean_pooled: bool
    languages: str | None = None
    """The codes of those it knows, where they are few."""
    layers: tuple[int, ...] = (6, 8, 12)
    """Those whose subword vectors are matched, counted from 1. The last is the top one."""

    def knows(self, language: Language) -> bool:
        return self.languages is None or language.code in self.languages.split()


KINDS = (
    EncoderKind("labse", "sentence-transformers/LaBSE", 501_153, 768, mean_pooled=False),
    EncoderKind(
        "small",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        250_037,
        384,
        mean_pooled=True,
        languages=_SMALL_LANGUAGES,
    ),
)


def find_encoder(name: str) -> tuple[Path, EncoderKind]:
    """Its folder, downloaded if need be, and which encoder that holds. Nothing is loaded."""
    name = next((kind.repository for kind in KINDS if kind.name == name.lower()), name)
    with explained(f"encoder {name}", "--encoder"):
        folder = locate(name)
        config = read_json(folder / "config.json")
        shape = [config.get(key) for key in ("model_type", "vocab_size", "hidden_size")]
        for kind in KINDS:
            if shape == ["bert", kind.vocabulary, kind.width]:
                return folder, kind
        raise ModelError("no numbers were fitted for it; use labse or small")


def load_tokenizer(folder: Path) -> Any:
    """It never cuts or pads, and reads `</s>` or `[SEP]` in a text as text."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    if isinstance(tokenizer.model, models.Unigram):
        # Its control tokens are ordinary pieces too, so they must be broken up to count as text.
        broken = normalizers.Replace(Regex("<(?=(/?s|pad|unk|mask)>)"), "< ")
        tokenizer.normalizer = normalizers.Sequence([*filter(None, [tokenizer.normalizer]), broken])
    return tokenizer
