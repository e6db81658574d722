"""Keeping a multilingual model to the target's subwords, for pairs that it never trained on.

Asked for such a pair, a model tends to copy words of the source (Ha, Niehues & Waibel 2017).
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from unabridged.model.locate import ZERO_SHOT, read_json
from unabridged.text.languages import Language


def note_training(
    folder: Path, pairs: Iterable[tuple[Language, Language]], foreign: Mapping[Language, set[int]]
) -> None:
    """Add to a tokenizer's record of the pairs that were trained. `foreign` gives the subwords
    that a language was not seen to use; of a language on record, only those stay that still are."""
    path = folder / ZERO_SHOT
    record = read_json(path) if path.exists() else {"trained": [], "foreign": {}}
    trained = {*record["trained"], *(f"{source} {target}" for source, target in pairs)}
    for language, tokens in foreign.items():
        before = record["foreign"].get(str(language), tokens)
        record["foreign"][str(language)] = sorted(set(before).intersection(tokens))
    path.write_text(json.dumps(record | {"trained": sorted(trained)}), encoding="utf-8")


def foreign_tokens(folder: Path, source: Language, target: Language) -> list[int]:
    """What to ban for this pair. Nothing if it was trained, or if there is no record."""
    if not (folder / ZERO_SHOT).exists():
        return []
    record = read_json(folder / ZERO_SHOT)
    for ours, theirs in map(str.split, record["trained"]):
        if source.is_like(Language.parse(ours)) and target.is_like(Language.parse(theirs)):
            return []
    return [*map(int, record["foreign"].get(target.best_of(record["foreign"]), ()))]
