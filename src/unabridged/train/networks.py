"""The network that a run starts from: a fresh one, or a trained one with something changed."""

import math
import shutil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from unabridged.corpus.subwords import EOS
from unabridged.errors import ConfigError
from unabridged.model.architectures import AnyNetwork
from unabridged.model.config import (
    ContextConfig,
    EndingConfig,
    FlowConfig,
    NetworkConfig,
    RecurrentConfig,
    SegmentalConfig,
    SpellingConfig,
    StackConfig,
)
from unabridged.model.context import Cache, ContextEncoder
from unabridged.model.endings import MultiEos
from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.hf.bert import read_bert
from unabridged.model.layers import Layer, Norm
from unabridged.model.locate import ENCODER_TOKENIZER, read_json
from unabridged.model.network import Network
from unabridged.model.pretrained import Pretrained
from unabridged.model.recurrent import RecurrentNetwork
from unabridged.model.sde import SoftDecoupled
from unabridged.model.segmental import SegmentalNetwork
from unabridged.model.stack import Stack
from unabridged.model.vocabulary import is_control
from unabridged.train.dropout import set_dropout
from unabridged.train.options import ObjectiveOptions, TrainOptions

_LEAST_POSITIONS = 512


def fresh_network(options: TrainOptions, tokenizer: Path) -> AnyNetwork:
    """For the subwords in this folder. A pretrained encoder adds its own tokenizer to them."""
    pieces = list(read_json(tokenizer / "vocab.json"))
    if options.arch == "npmt":
        own: dict[str, Any] = {"window": options.window, "segment": options.segment_length}
        return SegmentalNetwork(SegmentalConfig(**own, **_sizes(options, len(pieces)))).initialise()
    if options.arch == "lstm":
        ending = ending_config(options)
        sizes = _sizes(options, len(pieces))
        recurrent = RecurrentConfig(attention=options.attention, ending=ending, **sizes)
        return RecurrentNetwork(recurrent).initialise()
    config = fresh_config(options, len(pieces))
    if options.arch == "flowseq":
        flow = FlowConfig(**dict(config), latent=options.latent, steps=options.flow_steps)
        return FlowNetwork(flow).initialise()
    if options.encoder:
        bert = read_bert(options.encoder, options.encoder_mix)
        if not (tokenizer / ENCODER_TOKENIZER).exists():
            shutil.copyfile(bert.tokenizer, tokenizer / ENCODER_TOKENIZER)
        config = config.replace(
            front=bert.config,
            source_vocabulary=len(bert.weights["words"]),
            max_positions=min(config.max_positions, bert.config.max_positions),
        )
    elif options.source_embedding == "sde":
        tags = [token for token, piece in enumerate(pieces) if piece.startswith("<from ")]
        config = config.replace(front=SpellingConfig(languages=tags))
    network = Network(config).initialise()
    if isinstance(network.front, Pretrained):
        network.front.encoder.load_state_dict(bert.weights, assign=True)
    if isinstance(network.front, SoftDecoupled):
        network.front.spell(["" if is_control(piece) else piece for piece in pieces])
    return network


def _sizes(options: TrainOptions, vocabulary: int) -> dict[str, Any]:
    """Of a network that is no Transformer."""
    return {
        "source_vocabulary": vocabulary,
        "target_vocabulary": vocabulary,
        "eos": EOS,
        "width": options.width,
        "dropout": options.dropout,
        "max_positions": max(_LEAST_POSITIONS, options.max_length + 1),
        "layers": options.encoder_layers,
    }


def fresh_config(options: TrainOptions, vocabulary: int) -> NetworkConfig:
    """Vaswani et al.'s Transformer, as `transformers` and CTranslate2 know it from Marian."""

    def stack(layers: int) -> StackConfig:
        return StackConfig(
            layers=layers,
            heads=options.heads,
            head_width=options.width // options.heads,
            feed_forward=options.feed_forward,
        )

    return NetworkConfig(
        source_vocabulary=vocabulary,
        target_vocabulary=vocabulary,
        eos=EOS,
        width=options.width,
        encoder=stack(options.encoder_layers),
        decoder=stack(options.decoder_layers),
        ending=ending_config(options),
        dropout=options.dropout,
        max_positions=max(_LEAST_POSITIONS, options.max_length + 1),
        embedding_scale=options.width**0.5,
        output_bias=True,
    )


def ending_config(options: ObjectiveOptions, trained: EndingConfig | None = None) -> EndingConfig:
    """A trained network's ending, or else the usual one, with the changes that were asked for."""
    present, changes = trained or EndingConfig(), dict[str, Any]()
    if "eos_types" in options.model_fields_set:
        changes["types"] = options.eos_types
    if "wrong_length_eos" in options.model_fields_set:
        changes["renormalise"] = options.wrong_length_eos == "renormalise"
    if options.length_prior:
        changes["length_prior"] = options.length_prior == "yes"
    kind = options.eos or present.kind
    if changes and kind != "multi":
        raise ConfigError(
            "--eos-types, --wrong-length-eos and --length-prior belong to MultiEoS; add --eos multi"
        )
    if kind != present.kind:
        converted = trained is not None and kind == "multi" and not changes.get("renormalise")
        present = EndingConfig(kind=kind, length_prior=converted)
    ending = present.replace(**changes)
    if ending.length_prior and ending.renormalise:
        raise ConfigError("--wrong-length-eos renormalise undoes the prior; add --length-prior no")
    return ending


def adapt(network: AnyNetwork, options: TrainOptions) -> AnyNetwork:
    """A trained network with the changes that were asked for. It shares the weights."""
    if not isinstance(network, Network):
        ending = network.config.ending if isinstance(network, RecurrentNetwork) else EndingConfig()
        if ending_config(options, ending) != ending:
            raise ConfigError("only a Transformer's ending can be changed; leave out --eos")
        if "dropout" in options.model_fields_set:
            set_dropout(network, options.dropout)
        return network
    if options.context and network.front:
        raise ConfigError("--context needs a model without --encoder or sde; choose another --init")
    config = network.config.replace(ending=ending_config(options, network.config.ending))
    if "dropout" in options.model_fields_set:
        config = config.replace(dropout=options.dropout)
    if options.context:
        wanted = ContextConfig(
            kind=options.context, sentences=options.context_sentences, slots=options.cache_slots
        )
        return add_context(network, config.replace(context=wanted))
    return (
        grow(rebuild(network, config), options.grow) if options.grow else rebuild(network, config)
    )


@torch.no_grad()
def rebuild(network: Network, config: NetworkConfig) -> Network:
    """A network for `config` with every weight of the old one that fits. The rest are fresh."""
    new = Network(config).initialise()
    if isinstance(new.ending, MultiEos):
        _spread_eos(network, new.ending)
    weights = new.state_dict()
    kept = {
        name: weight
        for name, weight in network.state_dict().items()
        if name in weights and weight.shape == weights[name].shape
    }
    new.load_state_dict(weights | kept, assign=True)
    return new


@torch.no_grad()
def grow(network: Network, layers: int) -> Network:
    """Depth growing (Wu et al. 2019): freeze a network, and put new layers on each stack.

    Unlike theirs, the old decoder layers read the grown encoder, so the result is an ordinary
    Transformer. The new layers start by changing nothing.
    """
    old = network.config
    encoder, decoder = (s.replace(layers=s.layers + layers) for s in (old.encoder, old.decoder))
    new = rebuild(network, old.replace(encoder=encoder, decoder=decoder)).requires_grad_(False)
    new.ending.requires_grad_(True)
    for stack in (new.encoder, new.decoder):
        for name, weight in stack.layers[-layers:].named_parameters():
            weight.requires_grad_(True)
            if ".out." in name or ".down." in name:
                weight.zero_()
        if not old.pre_norm:
            # Normalising twice changes nothing, as long as the gain and bias come last.
            below, top = _last_norm(stack, -layers - 1), _last_norm(stack, -1)
            plain = {name: weight.clone() for name, weight in top.state_dict().items()}
            top.load_state_dict(below.state_dict())
            below.load_state_dict(plain)
    return new


@torch.no_grad()
def add_context(network: Network, config: NetworkConfig) -> Network:
    """A network with the context part of `config`, and all else frozen.

    Segment memory has no part of its own, so there the decoder's self-attention learns.
    """
    present = network.config.context_kind
    if present not in (None, config.context_kind):
        raise ConfigError(
            f"the --init model reads context by its {present} already; start from one without"
        )
    new = rebuild(network, config).requires_grad_(False)
    if new.context is not None:
        new.context.requires_grad_(True)
    else:
        for layer in new.decoder.each_layer():
            layer.attention.requires_grad_(True)
        assert new.decoder.relative is not None
        new.decoder.relative.requires_grad_(True)
        if network.decoder.relative is None:
            new.decoder.relative.zero_()
    if present is None and isinstance(new.context, ContextEncoder):
        new.context.begin(new.encoder)
    if present is None and isinstance(new.context, Cache):
        new.context.begin()
    return new


def _last_norm(stack: Stack, number: int) -> Norm:
    layer = stack.layers[number]
    assert isinstance(layer, Layer)
    return layer.feed_forward.norm


def _spread_eos(network: Network, ending: MultiEos) -> None:
    """Start every type as the old EoS, so that together they have the probability it had."""
    config = network.config
    bias: Tensor | float = 0.0 if network.output_bias is None else network.output_bias[config.eos]
    ending.types.weight.copy_(network.output_table[config.eos] * config.output_scale)
    ending.types.bias.fill_(bias - (0 if ending.renormalise else math.log(len(ending.types.bias))))
