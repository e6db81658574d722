"""What makes one network differ from another."""

from typing import Literal, NamedTuple

from pydantic import Field

from unabridged.options import Options

Activation = Literal["relu", "gelu", "gelu_tanh", "swish"]
ContextKind = Literal["encoder", "cache", "memory"]


class StackConfig(Options):
    """The size of the encoder or of the decoder."""

    layers: int = Field(ge=1)
    heads: int = Field(ge=1)
    head_width: int = Field(ge=1)
    feed_forward: int = Field(ge=1)


class EndingConfig(Options):
    """How the model decides to stop. See `endings.py`."""

    kind: Literal["single", "multi", "gate"] = "single"
    types: int = Field(default=512, ge=2, description="MultiEoS: one type for each length.")
    renormalise: bool = Field(
        default=False, description="MultiEoS: mask wrong-length types before the softmax."
    )
    length_prior: bool = Field(
        default=False, description="MultiEoS: the source's length guides the choice of type."
    )


class ContextConfig(Options):
    """How the network was trained to read earlier sentences. See `context.py`."""

    kind: ContextKind
    sentences: int = Field(default=2, ge=1)
    slots: int = Field(default=25, ge=1, le=4096, description="Words that the cache holds.")


class CommonConfig(Options):
    """What every kind of network has."""

    source_vocabulary: int = Field(ge=2)
    target_vocabulary: int = Field(ge=2)
    eos: int = Field(ge=0)
    width: int = Field(ge=2)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    max_positions: int = Field(default=512, ge=4)


class SegmentalConfig(CommonConfig):
    """See `segmental.py`."""

    layers: int = Field(ge=1, description="Of the encoder.")
    window: int = Field(ge=1, description="Of the reordering layer.")
    segment: int = Field(ge=1, description="The most subwords that a source position emits.")


class StepwiseConfig(CommonConfig):
    """A network with one softmax for each next token."""

    ending: EndingConfig = EndingConfig()
    output_scale: float = 1.0


class RecurrentConfig(StepwiseConfig):
    """See `recurrent.py`."""

    layers: int = Field(ge=1)
    attention: bool


class SpellingConfig(Options):
    """Soft decoupled encoding. See `sde.py`."""

    kind: Literal["sde"] = "sde"
    grams: int = Field(default=16_384, ge=1, description="Buckets of character n-grams.")
    meanings: int = Field(default=1024, ge=1, description="Rows of the shared latent table.")
    languages: tuple[int, ...] = Field(default=(), description="The tags of the source languages.")


class PretrainedConfig(Options):
    """A pretrained encoder that feeds the source side. See `pretrained.py`."""

    kind: Literal["pretrained"] = "pretrained"
    width: int = Field(ge=2)
    size: StackConfig
    max_positions: int = Field(ge=4)
    norm_epsilon: float
    mixed: tuple[int, ...] = Field(min_length=1, description="Layers; 0 is the embeddings.")

    def of_stack(self, config: "NetworkConfig") -> "NetworkConfig":
        """A network's settings, changed to those of this encoder's layers."""
        return config.replace(
            width=self.width,
            max_positions=self.max_positions,
            norm_epsilon=self.norm_epsilon,
            positions="learned",
            embedding_norm=True,
            embedding_scale=1.0,
            activation="gelu",
            dropout=0.0,
        )


class NetworkConfig(StepwiseConfig):
    """A Transformer."""

    encoder: StackConfig
    decoder: StackConfig
    context: ContextConfig | None = None
    front: SpellingConfig | PretrainedConfig | None = Field(
        default=None,
        discriminator="kind",
        description="What makes the source's vectors, if not a table alone.",
    )

    pre_norm: bool = Field(default=False, description="Norm before each part and after the last.")
    norm: Literal["layer", "rms"] = "layer"
    norm_epsilon: float = 1e-5
    bias: bool = True
    activation: Activation = "relu"
    gated: bool = False
    scale_attention: bool = True

    positions: Literal["marian", "fairseq", "learned", "relative"] = "marian"
    relative_buckets: int = 32
    relative_reach: int = 128

    shared_embeddings: bool = Field(default=True, description="One table for both languages.")
    embedding_scale: float = 1.0
    embedding_norm: bool = False
    tied_output: bool = True
    output_bias: bool = False

    @property
    def context_kind(self) -> ContextKind | None:
        return self.context.kind if self.context else None


class FlowConfig(NetworkConfig):
    """See `flowseq/`. Every layer on the target's side has the decoder's size."""

    latent: int = Field(ge=2, description="The size of a position's latent vector.")
    steps: int = Field(ge=1, description="Of the prior's flow.")


class CausalConfig(NamedTuple):
    """Of a language model."""

    eos: int
    max_positions: int
    """Half of the model's, since the framed source and its translation share them."""


ARCHS: dict[str, type[CommonConfig]] = {
    "transformer": NetworkConfig,
    "npmt": SegmentalConfig,
    "lstm": RecurrentConfig,
    "flowseq": FlowConfig,
}
