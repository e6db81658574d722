"""The options of `audit`."""

from typing import Annotated

from pydantic import Field

from unabridged.options import Options
from unabridged.search.options import MAX_BEAM, SearchOptions


class AuditOptions(Options):
    beam: tuple[Annotated[int, Field(ge=1, le=MAX_BEAM)], ...] = Field(
        default=(1, 4, 32, 512), min_length=1, description="Beam widths, separated by commas."
    )
    exact: bool = Field(
        default=False, description="Also run exact search, and count search errors."
    )
    limit: int = Field(default=200, ge=1, description="How many lines to use, from the top.")
    budget: int = SearchOptions.model_fields["budget"]  # type: ignore[assignment]
