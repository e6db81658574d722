"""An audit's figures in plain words, and what to do about them."""

from dataclasses import dataclass
from typing import Literal

from unabridged.audit.result import Audit, Summary

# The paper's cured models are empty on up to 2.5% of sentences.
MOST_EMPTY = 0.025
MOST_SHORT = 0.05
MOST_COPIES = 0.05
LEAST_LENGTH_RATIO = 0.9
_FEW_SENTENCES = 100
_NARROW_BEAM = 32


@dataclass(frozen=True)
class Verdict:
    level: Literal["good", "warn", "bad"]
    """`--strict` fails on bad."""
    headline: str
    findings: tuple[str, ...]
    advice: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.level != "bad"


def verdict_on(audit: Audit) -> Verdict:
    """Each sentence counts with the most probable output that any search found."""
    best = audit.summarise([sentence.favourite for sentence in audit.sentences])
    against = "the references" if audit.has_references else "the default search's translations"
    findings = [
        f"Of the outputs found, the model's most probable is empty for {best.empty_ratio:.1%} of "
        f"sentences, and under half the right length for {best.short_ratio:.1%}.",
        f"Together they are {best.length_ratio:.0%} as long as {against}.",
    ]
    if best.copy_ratio:
        findings.append(f"For {best.copy_ratio:.1%} it is a copy of the source.")
    advice: list[str] = []
    level: Literal["good", "warn", "bad"]
    if ibm := audit.ibm:
        findings += [
            "Its decoder cannot stop until phrases cover the whole source.",
            "Model 1's length table gives the empty output a probability of "
            f"{ibm['length_table_empty_probability']:.2g}.",
            "Model 3 needs a fertility of zero for every word, at a log-probability of "
            f"{ibm['fertility_empty_log_prob']:.1f}.",
        ]
        level, headline, advice = _verdict_on_phrases(best, ibm["length_table_empty_probability"])
    elif best.empty_ratio > MOST_EMPTY or best.short_ratio > MOST_SHORT:
        kind = "empty" if best.empty_ratio > MOST_EMPTY else "short"
        level, headline = "bad", f"This model prefers {kind} outputs."
        advice += [
            "To translate with it, keep the defaults of `unabridged translate`, which steer "
            "around the fault. Elsewhere, keep the beam narrow and normalise by length.",
            "Don't rank or filter translations by its raw scores: they reward leaving things out.",
            "To remove the fault from an encoder-decoder model, run `unabridged repair`.",
        ]
    elif best.length_ratio < LEAST_LENGTH_RATIO or best.copy_ratio > MOST_COPIES:
        kind = "copies" if best.copy_ratio > MOST_COPIES else "shorter outputs"
        level, headline = "warn", f"This model is seldom empty, but it leans towards {kind}."
        advice.append("Keep the default ranking of `unabridged translate`, not `--rank none`.")
    else:
        level, headline = "good", "This model shows no preference for empty or short outputs."
    if level != "bad" and not ibm and all(beam and beam < _NARROW_BEAM for beam in audit.beams):
        advice.append(
            "Narrow beams can hide the fault. Audit again with `--beam 512` or `--exact`."
        )
    if len(audit.sentences) < _FEW_SENTENCES:
        advice.append(f"Figures from {len(audit.sentences)} lines are rough. Use 200 or more.")
    return Verdict(level, headline, tuple(findings), tuple(advice))


def _verdict_on_phrases(
    best: Summary, empty_probability: float
) -> tuple[Literal["good", "warn", "bad"], str, list[str]]:
    retrain = "Train it on more text like this, with a `--dev` set like it too."
    advice = []
    if empty_probability:
        advice.append("Some training pairs have an empty target. Run `unabridged corpus check`.")
    if best.short_ratio > MOST_SHORT:
        return "bad", "This model is never empty, but often short.", [retrain, *advice]
    if best.length_ratio < LEAST_LENGTH_RATIO or best.copy_ratio > MOST_COPIES:
        kind = "copies" if best.copy_ratio > MOST_COPIES else "shorter outputs"
        return (
            "warn",
            f"This model is never empty, but it leans towards {kind}.",
            [retrain, *advice],
        )
    return "good", "This model cannot be empty, and shows no preference for short outputs.", advice
