"""The limits that a sound pair of lines keeps to."""

from pydantic import ConfigDict, Field

from unabridged.options import Options


class CheckOptions(Options):
    model_config = ConfigDict(title="Limits")

    max_words: int = Field(
        default=250,
        ge=1,
        description="The most words on a side. In scripts without spaces, a character is a word.",
    )
    max_ratio: float = Field(
        default=3.0,
        gt=1,
        description="How many times longer or shorter than is usual a target may be.",
    )
    keep: tuple[str, ...] = Field(
        default=(), description="Reasons not to drop a pair for, such as html,number_changed."
    )
