"""Two ways to let each token of a `transformers` model attend to its own ancestors alone."""

import inspect
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import Cache, DynamicLayer

from unabridged.engine.kernels import attention, cpu
from unabridged.engine.packed import padded
from unabridged.engine.stacks import NO_SHARES
from unabridged.search.scorer import Ints

_NAME = "unabridged_tree"


class MaskedAttention:
    """Every token meets every slot, and a mask hides most. It suits a GPU, and any model."""

    written: Tensor
    visible: int
    capacity: int

    def __init__(self, model: Any) -> None:
        self._model = model
        depth = model.config.get_text_config().num_hidden_layers
        cache = Cache(layers=[_SlotLayer(self) for _ in range(depth)])
        # transformers has renamed this argument.
        renamed = "cache" in inspect.signature(model.forward).parameters
        self._cache = {"cache" if renamed else "past_key_values": cache, "use_cache": True}

    def arguments(self, nodes: Ints, paths: Ints, sizes: Ints, capacity: int) -> dict[str, Any]:
        """For the model's next pass, in which each node reads so many slots of its path."""
        device, kind = self._model.device, self._model.dtype
        self.written, self.capacity = torch.from_numpy(nodes).to(device), capacity
        self.visible = int(paths.max()) + 1
        hidden = np.ones((len(nodes), self.visible), bool)
        rows, places = np.nonzero(np.arange(paths.shape[1]) < sizes[:, None])
        hidden[rows, paths[rows, places]] = False
        mask = torch.from_numpy(hidden).to(device)[None, None].to(kind) * torch.finfo(kind).min
        return {"attention_mask": mask, **self._cache}


class _SlotLayer(DynamicLayer):
    def __init__(self, slots: MaskedAttention) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._slots = slots
        self._stored: Tensor | None = None

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        slots, new = self._slots, torch.stack([keys, values])
        stored = new[..., :0, :] if self._stored is None else self._stored
        if (more := slots.capacity - stored.shape[-2]) > 0:
            stored = self._stored = functional.pad(stored, (0, 0, 0, more))
        stored.index_copy_(-2, slots.written, new)
        return stored[0, ..., : slots.visible, :], stored[1, ..., : slots.visible, :]


class KernelAttention:
    """The engine's kernel reads only the slots of each path."""

    def __init__(self, model: Any) -> None:
        model.set_attn_implementation(_NAME)
        self._kind = model.dtype
        self._caches: dict[object, attention.Cache] = {}

    @staticmethod
    def suits(model: Any) -> bool:
        usual = model.config._attn_implementation in ("sdpa", _NAME)
        return cpu.USABLE and model.device.type == "cpu" and usual and model.is_backend_compatible()

    def arguments(self, nodes: Ints, paths: Ints, sizes: Ints, capacity: int) -> dict[str, Any]:
        self._nodes, self._paths, self._sizes, self._capacity = nodes, paths, sizes, capacity
        # A model that read this mask, in place of calling us, would fail and not be quietly wrong.
        unread = torch.full((1, 1, len(nodes), len(nodes)), torch.nan, dtype=self._kind)
        return {"attention_mask": unread, "use_cache": False, _NAME: self}

    def attend(self, layer: object, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Each is [heads, rows, width]. Query heads that share keys become rows of their own."""
        (heads, count, own), groups = values.shape, len(queries) // len(keys)
        width = padded(max(own, keys.shape[2]))

        def flat(rows: Tensor) -> np.ndarray:
            wide = functional.pad(rows.float(), (0, width - rows.shape[-1]))
            return wide.reshape(-1, heads * width).contiguous().numpy()

        halves = cpu.FLOAT16 and keys.dtype != torch.float32
        cache = self._caches.get(layer, np.empty((0, 0), np.uint16 if halves else np.float32))
        if len(cache) < self._capacity:
            old, cache = cache, np.empty((2 * self._capacity, 2 * heads * width), cache.dtype)
            cache[: len(old), : old.shape[1]], self._caches[layer] = old, cache
        new = np.hstack([flat(one.transpose(0, 1)) for one in (keys, values)])
        attention.remember(new, 0, self._nodes, cache)
        asking = flat(queries.unflatten(0, (heads, groups)).permute(2, 1, 0, 3))
        rows = np.stack([np.arange(count), self._sizes, 0 * self._sizes]).repeat(groups, axis=1)
        bias, out = (
            np.zeros((heads, padded(self._paths.shape[1])), np.float32),
            np.empty_like(asking),
        )
        attention.attend(asking, cache, self._paths, rows, bias, width, out, NO_SHARES)
        mixed = torch.from_numpy(out).view(count, groups, heads, width)[..., :own]
        return mixed.transpose(1, 2).flatten(1, 2).to(values.dtype)


def _attend(
    layer: Any, queries: Tensor, keys: Tensor, values: Tensor, *rest: Any, **named: Any
) -> Any:
    """Called by anyone else, the model attends as it did."""
    if _NAME not in named:
        return AttentionInterface()["sdpa"](layer, queries, keys, values, *rest, **named)
    scaled = queries[0].float() * (named.get("scaling") or queries.shape[-1] ** -0.5)
    return named[_NAME].attend(layer, scaled, keys[0], values[0])[None].contiguous(), None


AttentionInterface.register(_NAME, _attend)
AttentionMaskInterface.register(_NAME, AttentionMaskInterface()["sdpa"])
