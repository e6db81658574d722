"""The options of estimating quality without a reference."""

from pathlib import Path

from pydantic import ConfigDict, Field

from unabridged.options import Options


class EncoderOptions(Options):
    model_config = ConfigDict(title="Quality estimation")

    encoder: str | None = Field(
        None, description="labse (the default), small (faster), or a folder that holds either."
    )
    fitted: Path | None = Field(
        None, description="A file from fit-quality, to predict your own ratings or HTER."
    )


class EstimateOptions(EncoderOptions):
    mewr: bool = Field(False, description="Add fluency and MEWR, which need a language model.")
    lm: str | None = Field(
        None,
        description="That language model, causal or masked. Default: GPT-2 for English, "
        "otherwise XLM-R.",
    )
