"""The public sets that the estimator is fitted on, read and matched."""

import argparse
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cache import CachedEncoder
from numpy.typing import ArrayLike

from unabridged.quality.encoder import Encoder
from unabridged.quality.matching import MatchedPair, match_pairs
from unabridged.quality.matching import match as pair_up
from unabridged.quality.training.synthetic_faults import Deletion, delete_clause
from unabridged.text.languages import Language
from unabridged.text.lines import read_parallel
from unabridged.text.tables import read_table

RATED_PAIRS = ("en-de", "en-zh", "et-en", "ne-en", "ro-en", "ru-en", "si-en")
POST_EDITED_PAIRS = ("en-de", "ro-en")
# Human translations to delete clauses from: files, source, target, how many.
SOUND = (
    ("general-de-en/dev", "en", "de", 200),
    ("general-de-en/test", "de", "en", 200),
    ("news-en-fr/test", "en", "fr", 200),
    ("lectures-zh-en/test", "en", "zh", 120),
    ("bsd-ja-en/test", "en", "ja", 120),
)


@dataclass(frozen=True)
class Rated:
    matches: list[MatchedPair]
    standardised: np.ndarray
    """The mean rating, with each rater's own scale taken out."""
    raw: np.ndarray


@dataclass(frozen=True)
class Deleted:
    languages: tuple[Language, Language]
    deletion: Deletion
    whole: MatchedPair
    shortened: MatchedPair
    unrelated: MatchedPair
    """The source beside the translation of another line."""


def parser(description: str) -> argparse.ArgumentParser:
    """The arguments that every script here takes."""
    made = argparse.ArgumentParser(description=description.splitlines()[0])
    made.add_argument("data", type=Path, help="the folder that docs/measurements/data.md describes")
    made.add_argument("--encoder", default="labse")
    made.add_argument("--cache", type=Path, help="a folder in which to keep encoded text")
    return made


def encoder(arguments: argparse.Namespace) -> Encoder:
    loaded = Encoder.load(arguments.encoder)
    return CachedEncoder(loaded, arguments.cache) if arguments.cache else loaded


def pearson(first: ArrayLike, second: ArrayLike) -> float:
    return float(np.corrcoef(first, second)[0, 1])


def sample(rows: int, limit: int) -> list[int]:
    """The same choice every time, and a larger one holds a smaller."""
    return np.random.default_rng(0).permutation(rows)[:limit].tolist()


def table(path: Path, *columns: str) -> list[dict[str, str]]:
    return [row.cells for row in read_table(path, {name: (name,) for name in columns})]


def rated(data: Path, encoder: Encoder, split: str, pair: str, limit: int) -> Rated:
    rows = table(data / f"mlqe-da/{split}.{pair}.tsv.gz", "source", "translation", "z_mean", "mean")
    rows = [rows[index] for index in sample(len(rows), limit)]
    matches = match_pairs(encoder, [(row["source"], row["translation"]) for row in rows])
    kept = [(match, row) for match, row in zip(matches, rows, strict=True) if match]
    scores = np.array([[row["z_mean"], row["mean"]] for _, row in kept], dtype=np.float32)
    return Rated([match for match, _ in kept], *scores.T)


def edits(
    data: Path, pair: str, matches: list[MatchedPair]
) -> list[tuple[MatchedPair, np.ndarray]]:
    """Whether each target subword was edited. The tags belong to a tokenised copy of the text."""
    rows = table(data / f"mlqe-pe/train.{pair}.tsv.gz", "mt", "word_tags")
    by_letters = {"".join(row["mt"].split()): row for row in rows}
    tagged = []
    for match in matches:
        text = match.target.text
        if row := by_letters.get("".join(text.split())):
            tags = zip(row["mt"].split(), row["word_tags"].split(), strict=True)
            bad = np.zeros(len(text) + 1, dtype=bool)
            letters = [place for place, letter in enumerate(text) if not letter.isspace()]
            bad[letters] = [tag == "BAD" for word, tag in tags for _ in word]
            tagged.append((match, bad[match.target.spans[:, 0]]))
    return tagged


def pathologies(data: Path, encoder: Encoder) -> tuple[list[MatchedPair], dict[str, np.ndarray]]:
    """As in the set's paper, a hallucination is a repetition or a strong or full detachment."""
    kinds = ("repetitions", "strong_unsupport", "full_unsupport")
    rows = table(data / "hallucinations/dev.de-en.tsv.gz", "src", "mt", "omission", *kinds)
    matches = match_pairs(encoder, [(row["src"], row["mt"]) for row in rows])
    kept = [(match, row) for match, row in zip(matches, rows, strict=True) if match]
    labels = {
        "omission": np.array([row["omission"] == "1" for _, row in kept]),
        "hallucination": np.array([any(row[kind] == "1" for kind in kinds) for _, row in kept]),
    }
    return [match for match, _ in kept], labels


def deletions(data: Path, encoder: Encoder) -> list[Deleted]:
    found = []
    for stem, source, target, count in SOUND:
        pairs = list(read_parallel([data / f"{stem}.{code}.gz" for code in (source, target)]))
        chance = random.Random(0)
        chance.shuffle(pairs)
        made = [one for pair in pairs if (one := delete_clause(*pair, chance))][:count]
        texts = encoder.encode(
            [text for one in made for text in (one.source, one.whole, one.shortened)]
        )
        for number, one in enumerate(made):
            ours, whole, shortened = texts[3 * number : 3 * number + 3]
            unrelated = texts[3 * number - 2]
            matches = [pair_up(ours, theirs) for theirs in (whole, shortened, unrelated)]
            found.append(Deleted((Language(source), Language(target)), one, *matches))
    return found
