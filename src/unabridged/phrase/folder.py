"""The folder of a phrase-based model. Loading maps its tables, and runs no code from it.

unabridged.json     format version, arch, language pair, weights, notes on its making
words.json          the words of the source, the target and the language model, and their cases
source.spm          for a language without spaces, how to cut it into words; also target.spm
tables/*.npy        the phrase table, the n-grams, and the IBM models' tables
"""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from unabridged.errors import ModelError
from unabridged.model.locate import MANIFEST, MODEL_FOLDER, read_json
from unabridged.phrase.align.lexicon import Lexicon, WordTable
from unabridged.phrase.arrays import Array
from unabridged.phrase.decode import features
from unabridged.phrase.lm.ngrams import SPECIAL, LanguageModel, Ngrams
from unabridged.phrase.model import PhraseModel
from unabridged.phrase.options import MAX_DISTORTION
from unabridged.phrase.table import Phrases, PhraseTable
from unabridged.phrase.trie import Trie
from unabridged.phrase.words.casing import Truecaser
from unabridged.phrase.words.side import Side
from unabridged.phrase.words.tokens import Tokeniser
from unabridged.text.languages import Language

FORMAT_VERSION = 1
ARCH = "phrase"

# Each group's files in the order of its fields, with their types and numbers of dimensions.
_FILES = {
    "sources": {"words": ("i4", 1), "children": ("i4", 1)},
    "phrases": {"entries": ("i4", 1), "scores": ("f2", 2)},
    "targets": {"text": ("i4", 1), "starts": ("i4", 1), "lengths": ("i1", 1)},
    "ngrams": {
        "words": ("i4", 1),
        "children": ("i4", 1),
        "log_probs": ("f4", 1),
        "backoffs": ("f4", 1),
        "shorter": ("i4", 1),
        "states": ("i4", 1),
    },
    "forward": {"keys": ("i8", 1), "probabilities": ("f4", 1)},
    "reverse": {"keys": ("i8", 1), "probabilities": ("f4", 1)},
    "ibm": {
        "lengths": ("i4", 2),
        "fertilities": ("f4", 2),
        "source_stems": ("i4", 1),
        "target_stems": ("i4", 1),
    },
}


def is_phrase_model(name: str | Path) -> bool:
    try:
        return read_json(Path(name).expanduser() / MANIFEST).get("arch") == ARCH
    except ModelError:
        return False


def save_phrase_model(
    model: PhraseModel, folder: Path, more: Mapping[str, bytes] | None = None
) -> None:
    """Write the model, and `more` files by name, in place of any model in `folder`."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "arch": ARCH,
        "source": str(model.source.language),
        "target": str(model.target.language),
        "weights": dict(model.weights),
        "distortion_limit": model.distortion_limit,
        "lexicon": model.lexicon is not None,
        "notes": dict(model.notes),
    }
    words: dict[str, object] = {"language_model": list(model.language_model.words)}
    with MODEL_FOLDER.replacing(folder) as temporary:
        (temporary / "tables").mkdir()
        for name, array in _named_arrays(model):
            np.save(temporary / "tables" / f"{name}.npy", array, allow_pickle=False)
        for name, side in (("source", model.source), ("target", model.target)):
            if side.tokeniser.segmenter:
                (temporary / f"{name}.spm").write_bytes(side.tokeniser.segmenter)
            words[name] = {
                "words": list(side.words),
                "counts": dict(side.caser.counts),
                "capitalises": side.caser.capitalises,
                "splits": side.splits,
                "segmented": bool(side.tokeniser.segmenter),
            }
        for name, content in (more or {}).items():
            (temporary / name).write_bytes(content)
        (temporary / "words.json").write_text(json.dumps(words, ensure_ascii=False), "utf-8")
        (temporary / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")


def fingerprint(model: PhraseModel) -> str:
    """A digest that changes with the weights or the tables."""
    digest = hashlib.sha256(repr((model.weights, model.distortion_limit)).encode())
    digest.update("\n".join([*model.source.words, *model.target.words]).encode())
    for _, array in _named_arrays(model):
        digest.update(array.data)
    return digest.hexdigest()


def _named_arrays(model: PhraseModel) -> Iterator[tuple[str, Array]]:
    table, lexicon = model.table, model.lexicon
    groups: dict[str, tuple[Array, ...]] = {
        "sources": table.trie,
        "phrases": (table.entries, table.scores),
        "targets": table.targets,
        "ngrams": model.language_model.ngrams,
    }
    if lexicon:
        groups["ibm"] = (
            lexicon.lengths,
            lexicon.fertilities,
            lexicon.source_stems,
            lexicon.target_stems,
        )
        groups["forward"], groups["reverse"] = lexicon.forward, lexicon.reverse
    for group, arrays in groups.items():
        for (name, (kind, _)), array in zip(_FILES[group].items(), arrays, strict=True):
            yield f"{group}.{name}", np.ascontiguousarray(array, kind)


def load_phrase_model(
    name: str | Path, source: str | None = None, target: str | None = None
) -> PhraseModel:
    """`source` and `target`, where given, must be the model's languages."""
    asked = [Language.parse(language) if language else None for language in (source, target)]
    try:
        model = _load(Path(name).expanduser(), str(name))
    except ModelError as error:
        raise ModelError(f"model {name}: {error}") from None
    except (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError) as error:
        reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
        raise ModelError(f"model {name}: cannot be read ({reason}); get it again") from error
    own = model.source.language, model.target.language
    if any(wanted and not wanted.is_like(has) for wanted, has in zip(asked, own, strict=True)):
        raise ModelError(
            f"model {name}: it translates {own[0].name} to {own[1].name} only; "
            "use a model for your language pair"
        )
    return model


def _load(folder: Path, name: str) -> PhraseModel:
    if not is_phrase_model(folder):
        raise ModelError("it is not a phrase-based model's folder; make one by train --arch phrase")
    manifest = read_json(folder / MANIFEST)
    if manifest["format_version"] != FORMAT_VERSION:
        raise ModelError(
            f"its format is version {manifest['format_version']}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade Unabridged"
        )
    words = read_json(folder / "words.json")
    source, target = (_side(folder, key, manifest[key], words[key]) for key in ("source", "target"))
    entries, scores = _map(folder, "phrases")
    table = PhraseTable(
        Trie(*_map(folder, "sources")), entries, Phrases(*_map(folder, "targets")), scores
    )
    language_model = LanguageModel(words["language_model"], Ngrams(*_map(folder, "ngrams")))
    lexicon = None
    if manifest["lexicon"]:
        tables = WordTable(*_map(folder, "forward")), WordTable(*_map(folder, "reverse"))
        lexicon = Lexicon(*tables, *_map(folder, "ibm"))
    # Kernels check no bounds, so every number that leads into an array is checked here.
    if not (
        table.is_sound(len(source.words), len(target.words))
        and tuple(language_model.words[: len(SPECIAL)]) == SPECIAL
        and (lexicon is None or lexicon.is_sound(len(source.words), len(target.words)))
        and language_model.ngrams.is_sound(len(language_model.words))
    ):
        raise ModelError("its tables do not fit together; get it again")
    weights = {feature: float(manifest["weights"][feature]) for feature in features.NAMES}
    limit = int(manifest["distortion_limit"])
    if not 0 <= limit <= MAX_DISTORTION or not all(map(_is_moderate, weights.values())):
        raise ModelError(
            f"its distortion_limit must be from 0 to {MAX_DISTORTION} and its weights within a "
            f"million; correct {MANIFEST}"
        )
    return PhraseModel(
        source=source,
        target=target,
        table=table,
        language_model=language_model,
        lexicon=lexicon,
        weights=weights,
        distortion_limit=limit,
        name=name,
        notes=manifest["notes"],
    )


def _is_moderate(weight: float) -> bool:
    return math.isfinite(weight) and abs(weight) <= 1e6


def _side(folder: Path, name: str, language: str, stored: dict[str, Any]) -> Side:
    segmenter = (folder / f"{name}.spm").read_bytes() if stored["segmented"] else b""
    caser = Truecaser(stored["counts"], stored["capitalises"])
    return Side(
        Tokeniser(Language.parse(language), segmenter), caser, stored["splits"], stored["words"]
    )


def _map(folder: Path, group: str) -> Iterator[Array]:
    for name, (kind, dimensions) in _FILES[group].items():
        array = np.lib.format.open_memmap(folder / "tables" / f"{group}.{name}.npy", mode="r")
        if (array.dtype, array.ndim) != (np.dtype(kind), dimensions):
            raise ModelError(f"its {group}.{name}.npy holds the wrong kind of array; get it again")
        yield np.asarray(array)
