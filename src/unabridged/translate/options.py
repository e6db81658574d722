"""The options of `translate`."""

from pydantic import Field

from unabridged.search.options import SearchOptions


class TranslateOptions(SearchOptions):
    bare: bool = Field(
        default=False,
        description="The bare model: one line is one input, with no splitting, protection or "
        "second try.",
    )
