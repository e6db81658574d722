"""Where and how precisely a model runs."""

from typing import Literal

from pydantic import ConfigDict, Field

from unabridged.options import Options


class EngineOptions(Options):
    model_config = ConfigDict(title="Engine")

    precision: Literal["auto", "float32", "bfloat16", "int8"] = Field(
        default="auto", description="'auto' takes the fastest that the hardware does well."
    )
    threads: int | None = Field(
        default=None, ge=1, le=1024, description="Processor cores to use. Default: all."
    )
    device: str = Field(
        default="auto",
        pattern=r"^(auto|cpu|cuda(:\d+)?)$",
        description="cpu, cuda or cuda:N. 'auto' takes a GPU if there is one.",
    )
