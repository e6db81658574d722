"""How each family of `transformers` checkpoints maps onto our network: settings and names."""

from typing import Any

from unabridged.errors import ModelError
from unabridged.model.config import Activation, NetworkConfig, StackConfig

T5_FAMILIES = ("t5", "mt5")
_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "swish": "swish",
    "silu": "swish",
}
# What `transformers` assumes when config.json is silent.
_BART_LIKE: dict[str, dict[str, Any]] = {
    "marian": {"activation_function": "gelu", "scale_embedding": False, "eos_token_id": 0},
    "m2m_100": {"activation_function": "relu", "scale_embedding": True, "eos_token_id": 2},
    "mbart": {"activation_function": "gelu", "scale_embedding": False, "eos_token_id": 2},
}
_POSITIONS = {"marian": "marian", "m2m_100": "fairseq", "mbart": "learned"}


def network_config(config: dict[str, Any], tied_output: bool) -> NetworkConfig:
    """Our settings for a checkpoint's `config.json`."""
    family = config["model_type"]
    if family in T5_FAMILIES:
        return _t5_config(config, tied_output)
    return _bart_config(_BART_LIKE[family] | config, tied_output)


def is_causal(settings: dict[str, Any]) -> bool:
    kinds = settings.get("architectures") or ()
    return any(kind.endswith(("ForCausalLM", "GPT2LMHeadModel")) for kind in kinds) or (
        "text_config" in settings and not settings.get("is_encoder_decoder")
    )


def check_family(config: dict[str, Any]) -> None:
    if config.get("model_type") not in (*T5_FAMILIES, *_BART_LIKE):
        raise ModelError(
            f"its type is {config.get('model_type')!r}; "
            "use a T5, Marian, M2M-100, NLLB or mBART model, or a decoder-only language model"
        )


def weight_names(family: str, config: NetworkConfig) -> dict[str, str]:
    """The `transformers` name of each of our layers' modules and position tables."""
    names = {}
    for side, stack in (("encoder", config.encoder), ("decoder", config.decoder)):
        if family in T5_FAMILIES:
            theirs, layer, parts = side, "block", _t5_parts(side, config.gated)
            names[f"{side}.last_norm"] = f"{side}.final_layer_norm"
            names[f"{side}.relative"] = (
                f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
            )
        else:
            theirs, layer, parts = f"model.{side}", "layers", _bart_parts()
            names[f"{side}.first_norm"] = f"{theirs}.layernorm_embedding"
            names[f"{side}.last_norm"] = f"{theirs}.layer_norm"
            names[f"{side}.positions"] = f"{theirs}.embed_positions.weight"
        for number in range(stack.layers):
            for ours, part in parts.items():
                names[f"{side}.layers.{number}.{ours}"] = f"{theirs}.{layer}.{number}.{part}"
    return names


def _t5_config(config: dict[str, Any], tied_output: bool) -> NetworkConfig:
    def stack(layers: int) -> StackConfig:
        return StackConfig(
            layers=layers,
            heads=config["num_heads"],
            head_width=config["d_kv"],
            feed_forward=config["d_ff"],
        )

    original = config["model_type"] == "t5"
    kind = config.get("feed_forward_proj", "relu" if original else "gated-gelu")
    scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    return NetworkConfig(
        source_vocabulary=config["vocab_size"],
        target_vocabulary=config["vocab_size"],
        eos=config.get("eos_token_id", 1),
        width=config["d_model"],
        encoder=stack(config["num_layers"]),
        decoder=stack(config.get("num_decoder_layers") or config["num_layers"]),
        pre_norm=True,
        norm="rms",
        norm_epsilon=config.get("layer_norm_epsilon", 1e-6),
        bias=False,
        activation=_activation("gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")),
        gated=kind.startswith("gated-"),
        scale_attention=False,
        dropout=config.get("dropout_rate", 0.1),
        positions="relative",
        # Relative positions set no limit of their own. This one bounds a sentence's cost.
        max_positions=1024,
        relative_buckets=config.get("relative_attention_num_buckets", 32),
        relative_reach=config.get("relative_attention_max_distance", 128),
        tied_output=tied_output,
        output_scale=config["d_model"] ** -0.5 if original and scaled else 1.0,
    )


def _bart_config(config: dict[str, Any], tied_output: bool) -> NetworkConfig:
    def stack(side: str) -> StackConfig:
        heads = config[f"{side}_attention_heads"]
        return StackConfig(
            layers=config[f"{side}_layers"],
            heads=heads,
            head_width=config["d_model"] // heads,
            feed_forward=config[f"{side}_ffn_dim"],
        )

    family = config["model_type"]
    shared = config.get("share_encoder_decoder_embeddings", True)
    words = config["vocab_size"]
    return NetworkConfig(
        source_vocabulary=words,
        target_vocabulary=words if shared else config.get("decoder_vocab_size") or words,
        eos=config["eos_token_id"],
        width=config["d_model"],
        encoder=stack("encoder"),
        decoder=stack("decoder"),
        pre_norm=family != "marian",
        activation=_activation(config["activation_function"]),
        dropout=config.get("dropout", 0.1),
        positions=_POSITIONS[family],
        max_positions=config.get("max_position_embeddings", 1024),
        shared_embeddings=shared,
        embedding_scale=config["d_model"] ** 0.5 if config["scale_embedding"] else 1.0,
        embedding_norm=family == "mbart",
        tied_output=tied_output,
        output_bias=family != "m2m_100",
    )


def _activation(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise ModelError(f"its activation is {name!r}; we have {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]


def _t5_parts(side: str, gated: bool) -> dict[str, str]:
    parts = {}
    for number, (ours, theirs) in enumerate((("attention", "Self"), ("cross", "EncDec"))):
        parts[f"{ours}.norm"] = f"layer.{number}.layer_norm"
        for name in ("query", "key", "value", "out"):
            parts[f"{ours}.{name}"] = f"layer.{number}.{theirs}Attention.{name[0]}"
    last = f"layer.{2 if side == 'decoder' else 1}"
    return parts | {
        "feed_forward.norm": f"{last}.layer_norm",
        "feed_forward.up": f"{last}.DenseReluDense.{'wi_0' if gated else 'wi'}",
        "feed_forward.gate": f"{last}.DenseReluDense.wi_1",
        "feed_forward.down": f"{last}.DenseReluDense.wo",
    }


def _bart_parts() -> dict[str, str]:
    parts = {}
    for ours, theirs in (("attention", "self_attn"), ("cross", "encoder_attn")):
        parts[f"{ours}.norm"] = f"{theirs}_layer_norm"
        for name, letter in (("query", "q"), ("key", "k"), ("value", "v"), ("out", "out")):
            parts[f"{ours}.{name}"] = f"{theirs}.{letter}_proj"
    return parts | {
        "feed_forward.norm": "final_layer_norm",
        "feed_forward.up": "fc1",
        "feed_forward.down": "fc2",
    }
