"""What the Python calls return. A record's attributes are its command's JSON keys."""

from typing import Any


class Record(dict[str, Any]):
    """A JSON object whose keys are attributes too, as are those of the objects in it."""

    def __init__(self, **values: Any) -> None:
        super().__init__({key: _nested(value) for key, value in values.items()})

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"there is no {name}; there are {', '.join(self)}")


class AuditResult(Record):
    model: str
    source: str
    target: str
    precision: str
    sentences: int
    skipped: int
    eos_log_prob: float
    min_log_prob: float | None
    reference_token_log_prob: float | None
    ibm: Record | None
    searches: list[Record]
    default_search: Record
    verdict: Record


class LongInputsResult(Record):
    """The audit of a model that gives no probabilities."""

    model: str
    source: str
    target: str
    sizes: list[Record]
    verdict: Record


class CheckResult(Record):
    findings: list[Record]
    links: list[Record]
    sentences: Record
    unread: list[Record]
    report: Any
    """The `evaluation.check.reports.Report`, with the rows of the page. It is no key."""


class EvaluationResult(Record):
    lines: int
    baseline: str
    ranked_by: str
    signatures: Record
    systems: list[Record]
    comparison: Any
    """The `metrics.comparison.Comparison`, with the statistics of each line. It is no key."""


class TrainingResult(Record):
    output: str
    arch: str
    source: str
    target: str
    dev_bleu: float | None
    dev_loss: float | None
    steps: int | None
    weights: str | None
    """Which checkpoint the model got, in words."""
    rounds: str | None
    """With one-language text, the folder of each round's model."""


class RepairResult(Record):
    output: str
    temperature: float
    sentences: int
    empty_ratio: float
    short_ratio: float
    copy_ratio: float
    length_ratio: float
    bleu: float
    original_bleu: float
    faults: list[str]


class ExportResult(Record):
    output: str
    format: str
    source: str
    target: str
    source_prefix: str
    """To put before each source text."""
    trust_remote_code: bool


def _nested(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(**value)
    return [*map(_nested, value)] if isinstance(value, list | tuple) else value
