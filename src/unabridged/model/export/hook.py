"""Gives a `transformers` model one of our endings. This text is copied into exported folders.

The ending's logit replaces the EoS column. What it withholds goes to the padding token, which
generation suppresses, so a plain softmax over the logits gives the model's own probabilities.
"""

import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor


def attach_ending(model: Any, build: Callable[[Any], torch.nn.Module]) -> None:
    text = json.dumps(model.config.unabridged["network"])
    model.ending = build(json.loads(text, object_hook=lambda values: SimpleNamespace(**values)))
    model.register_forward_pre_hook(_ask_for_states, with_kwargs=True)
    model.register_forward_hook(_apply_ending, with_kwargs=True)


def _ask_for_states(_model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return args, kwargs | {"output_hidden_states": True, "return_dict": True}


def _apply_ending(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any) -> Any:
    states, logits = output.decoder_hidden_states[-1], output.logits.float()
    eos, pad = model.config.unabridged["network"]["eos"], model.config.pad_token_id
    mask = args[1] if len(args) > 1 else kwargs.get("attention_mask")
    lengths = (side.flatten() for side in _lengths(model, mask, output))
    stop = model.ending(states.flatten(0, 1), logits[..., eos].flatten(), *lengths)

    output.logits = logits.clone()
    output.logits[..., eos] = stop.logit.view(states.shape[:2])
    output.logits[..., pad] = logits[..., pad].logaddexp(stop.withheld.view(states.shape[:2]))
    if (labels := kwargs.get("labels")) is not None:
        output.loss = torch.nn.functional.cross_entropy(output.logits.mT, labels)
    return output


def _lengths(model: Any, mask: Tensor | None, output: Any) -> tuple[Tensor, ...]:
    """[batch, steps] each: the target subwords before a step, and the source's subwords."""
    settings, (batch, steps, _) = model.config.unabridged, output.logits.shape
    cache, encoded = output.past_key_values, output.encoder_last_hidden_state
    seen = steps if cache is None else int(cache.get_seq_length())
    target = torch.arange(seen - steps, seen, device=encoded.device) + 1 - settings["target_frame"]
    source = target.new_full([batch], encoded.shape[1]) if mask is None else mask.sum(1)
    return tuple(
        torch.broadcast_tensors(
            target.clamp(0, model.ending.max_length), source[:, None] - settings["source_frame"]
        )
    )
