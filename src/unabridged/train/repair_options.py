"""The options of `repair`."""

from pydantic import ConfigDict, Field

from unabridged.options import Options
from unabridged.search.options import MAX_BEAM


class RepairOptions(Options):
    model_config = ConfigDict(title="Repair")

    max_minutes: float = Field(default=10, gt=0, description="Use fewer lines to end in this time.")
    train_lines: int = Field(default=900, ge=1, description="Learn from at most this many pairs.")
    dev_lines: int = Field(default=300, ge=1, description="Check on at most this many pairs.")
    beam: int = Field(
        default=256, ge=2, le=MAX_BEAM, description="The width of the raw search that checks."
    )
    temperature: float | None = Field(
        default=None,
        ge=0.1,
        le=1,
        description="Divide the logits by this. Default: the nearest to 1 that passes the check.",
    )
    copy_steps: int = Field(
        default=60, ge=0, description="Steps of training against copying. 0 keeps the network."
    )
    seed: int = Field(default=1, ge=0, description="For the choice of lines.")
