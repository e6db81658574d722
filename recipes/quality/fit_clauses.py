"""Fit the small encoder's detector of dropped and added clauses, and set its thresholds.

    python recipes/quality/fit_clauses.py DATA [--cache FOLDER]

Of NTREX it reads only the development half: the first document, the third, and so on. The result
goes into src/unabridged/quality/fitted/small.json.
"""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sets
import torch
from torch import nn

from unabridged.quality import meaning, signals
from unabridged.quality.checks import check
from unabridged.quality.encoder import Encoder
from unabridged.quality.matching import MatchedPair, match_pairs
from unabridged.quality.training.regression import Scaling
from unabridged.quality.training.synthetic_faults import drop_any_clause
from unabridged.quality.weights import SHIPPED, ClauseDetector, Weights
from unabridged.text.languages import Language
from unabridged.text.lines import read_parallel

# Into each language, how many lines lose a clause. The hardest get all that can.
NTREX = dict.fromkeys(["de", "es", "fr", "ro", "ja", "ko", "tr", "ar", "hi"], 250)
NTREX |= dict.fromkeys(["zh", "ru", "th"], 1000)
INTO_ENGLISH = 100
# Shorter lines than news has: files, source, target, how many.
EVERYDAY = (
    ("tatoeba-de-en/train", "en", "de", 300),
    ("chat-de-en/train", "en", "de", 400),
    ("bsd-ja-en/dev", "ja", "en", 300),
)
# Of sound lines: the most that all checks together flag, and that `addition` does.
ALL_ALARMS, ADDITION_ALARMS = 0.069, 0.003
# `omission` may flag this share more, however many the other checks do.
OMISSION_ALARMS = 0.025
# Where less would do, no line is flagged at lower log-odds than these.
LEAST_OMISSION_ODDS, LEAST_ADDITION_ODDS = -0.9, 2.0
WIDTH, EPOCHS, BATCH = 16, 8, 48


@dataclass(frozen=True)
class Lines:
    languages: tuple[Language, Language]
    sound: list[MatchedPair]
    shortened: list[MatchedPair]


def matched(encoder: Encoder, pairs: list[tuple[str, ...]]) -> list[MatchedPair]:
    return [match for match in match_pairs(encoder, pairs) if match]


def shortened(encoder: Encoder, pairs: list[tuple[str, ...]], count: int) -> list[MatchedPair]:
    chance = random.Random(0)
    made = [(source, less) for source, whole in pairs if (less := drop_any_clause(whole, chance))]
    return matched(encoder, made[:count])


def news(data: Path, encoder: Encoder) -> list[Lines]:
    found = []
    for code, count in NTREX.items():
        rows = list(read_parallel([data / f"ntrex/test.{one}.gz" for one in ("docid", "en", code)]))
        development = set(list(dict.fromkeys(row[0] for row in rows))[::2])
        pairs = [row[1:] for row in rows if row[0] in development]
        random.Random(0).shuffle(pairs)
        sound, languages = matched(encoder, pairs), (Language("en"), Language(code))
        back = shortened(encoder, [pair[::-1] for pair in pairs], INTO_ENGLISH)
        found.append(Lines(languages, sound, shortened(encoder, pairs, count)))
        found.append(Lines(languages[::-1], [match.reversed() for match in sound], back))
    return found


def everyday(data: Path, encoder: Encoder) -> list[Lines]:
    found = []
    for stem, *codes, count in EVERYDAY:
        pairs = list(read_parallel([data / f"{stem}.{code}.gz" for code in codes]))
        random.Random(0).shuffle(pairs)
        made = matched(encoder, pairs[:count]), shortened(encoder, pairs[:count], count)
        found.append(Lines(tuple(map(Language, codes)), *made))
    return found


def fit(groups: list[Lines], weights: Weights) -> ClauseDetector:
    """Both heads at once, from a label for each line alone, through the best run of subwords."""
    examples = [
        (*signals.for_clause_subwords(match, weights.unmatched), label)
        for group in groups
        for label, own in enumerate((group.sound[: 3 * len(group.shortened)], group.shortened))
        for match in own
    ]
    examples.sort(key=lambda example: len(example[0]))
    of_subwords = Scaling(np.vstack([example[1] for example in examples]))
    of_lines = Scaling(np.stack([example[2] for example in examples]))
    levels = torch.tensor(signals.RUN_LEVELS, dtype=torch.float32)

    def padded(rows: list[np.ndarray], value: float = 0) -> torch.Tensor:
        return nn.utils.rnn.pad_sequence([*map(torch.tensor, rows)], True, value)

    batches = []
    for start in range(0, len(examples), BATCH):
        odds, rows, pairs, labels = zip(*examples[start : start + BATCH], strict=True)
        scaled = padded([*map(of_subwords, rows)]), torch.tensor(of_lines(np.stack(pairs)))
        batches.append((padded(odds, -100), *scaled, torch.tensor(labels).float()))

    torch.manual_seed(0)
    inner, outer = nn.Linear(len(of_subwords.centre), WIDTH), nn.Linear(WIDTH, 1)
    line = nn.Linear(len(levels) + len(of_lines.centre), 1)
    outer.weight.data *= 0.1
    line.weight.data[:], line.bias.data[:] = 0, -3
    line.weight.data[0, : len(levels)] = 0.7
    slow = {"params": [*inner.parameters(), *outer.parameters()], "lr": 3e-3, "weight_decay": 0.5}
    optimiser = torch.optim.AdamW([slow, {"params": line.parameters(), "lr": 2e-2}])
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for place in torch.randperm(len(batches)):
            odds, rows, pairs, labels = batches[place]
            correction = outer(nn.functional.dropout(inner(rows).relu(), 0.1))
            excess = (odds[..., None] + correction).sigmoid() - levels
            totals = nn.functional.pad(excess.cumsum(dim=1), (0, 0, 1, 0))
            best = (totals - totals.cummin(dim=1).values).amax(dim=1)
            scores = line(torch.cat([best.log1p(), pairs], dim=1))[:, 0]
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(scores, labels).backward()
            optimiser.step()
            schedule.step()

    first, second, last = (
        (layer.weight.detach().numpy(), layer.bias.detach().numpy())
        for layer in (inner, outer, line)
    )
    # The runs' evidence was not scaled.
    of_lines.centre = np.concatenate([np.zeros(len(levels)), of_lines.centre])
    of_lines.factor = np.concatenate([np.ones(len(levels)), of_lines.factor])
    subword, never = of_subwords.head(*first, np.append(*second)), {"any": 1e9}
    return ClauseDetector(
        subword=subword, line=of_lines.head(*last), omission=never, addition=never
    )


def calibrated(groups: list[Lines], weights: Weights) -> ClauseDetector:
    """Thresholds for each pair. Any other pair gets one that is stricter than most."""
    omission, addition = {}, {}
    for group in groups:
        pair, sound = "-".join(map(str, group.languages)), group.sound

        def odds(matches: list[MatchedPair]) -> np.ndarray:
            return np.array([meaning.clause_odds(match, weights)[0] for match in matches])

        added = odds([match.reversed() for match in sound])
        addition[pair] = max(np.quantile(added, 1 - ADDITION_ALARMS), LEAST_ADDITION_ODDS)
        flagged = (added > addition[pair]) | [
            bool(check(one.source.text, one.target.text, group.languages))
            or bool(meaning.findings(one, weights, group.languages))
            for one in sound
        ]
        dropped = np.where(flagged, 1e9, odds(sound))
        allowed = max(ALL_ALARMS, flagged.mean() + OMISSION_ALARMS)
        omission[pair] = max(np.quantile(dropped, 1 - allowed), LEAST_OMISSION_ODDS)
        print(
            f"{pair}: other checks flag {flagged.mean():.1%} of sound lines, and all "
            f"{np.mean(dropped > omission[pair]):.1%}; it finds "
            f"{np.mean(odds(group.shortened) > omission[pair]):.1%} of those it was fitted on",
            flush=True,
        )
    tables = {
        name: {pair: round(float(value), 2) for pair, value in own.items()}
        | {"any": round(float(np.quantile([*own.values()], 0.75)), 2)}
        for name, own in (("omission", omission), ("addition", addition))
    }
    return weights.clauses.model_copy(update=tables)


def main() -> None:
    parser = sets.parser(__doc__)
    parser.set_defaults(encoder="small")
    arguments = parser.parse_args()
    encoder = sets.encoder(arguments)
    weights, groups = Weights.shipped(encoder.kind.name), news(arguments.data, encoder)
    detector = fit(groups + everyday(arguments.data, encoder), weights)
    weights = weights.model_copy(update={"clauses": detector})
    weights = weights.model_copy(update={"clauses": calibrated(groups, weights)})
    weights.write(SHIPPED / f"{encoder.kind.name}.json")


if __name__ == "__main__":
    main()
