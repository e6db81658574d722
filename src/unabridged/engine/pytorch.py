"""Running a network in PyTorch: on a GPU, or of a kind that the kernels do not know."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial

import torch
from torch import Tensor

from unabridged.engine.context import ContextScorer
from unabridged.engine.device import choose_device, has_bfloat16, torch_threads
from unabridged.engine.options import EngineOptions
from unabridged.engine.plain import PlainScorer
from unabridged.engine.recurrent import RecurrentScorer
from unabridged.engine.segmental import SegmentalScorer
from unabridged.errors import ConfigError
from unabridged.model.causal import CausalNetwork
from unabridged.model.config import NetworkConfig
from unabridged.model.folder import Model
from unabridged.search.scorer import Scorer

_CPU_ROWS = 320
_GPU_ROWS = 2048
# In tree attention every row meets every slot, so a larger batch costs more than it saves.
_CAUSAL_ROWS = 160
# A row's keys and values in one layer, for each unit of width, with room for the cache to grow.
_ROW_BYTES = 1024
_STATEFUL: dict[str, Callable[..., Scorer]] = {"npmt": SegmentalScorer, "lstm": RecurrentScorer}


class TorchRunner:
    """One worker, whose products PyTorch spreads over the cores."""

    workers = 1

    def __init__(self, model: Model, options: EngineOptions, threads: int) -> None:
        device = self._device = choose_device(options.device)
        self.precision, self._threads = _precision(model, options.precision, device), threads
        self.rows = _rows(model, device)
        frame, kind = model.vocabulary.frame, getattr(torch, self.precision)
        self._network: torch.nn.Module
        self.scorer: Callable[[], Scorer]
        if isinstance(model.network, CausalNetwork):
            from unabridged.engine.causal import CausalScorer

            self._network = model.network.converted(device, kind)
            self.scorer = partial(CausalScorer, self._network, frame)
        elif model.arch == "transformer":
            network = self._network = copy.deepcopy(model.transformer).to(device, kind).eval()
            scorer = PlainScorer if network.context is None else ContextScorer
            self.scorer = partial(scorer, network, frame, device.type == "cuda")
        elif model.arch in _STATEFUL:
            self._network = copy.deepcopy(model.network).to(device).eval()
            self.scorer = partial(_STATEFUL[model.arch], self._network, frame)
        else:
            raise ConfigError(f"model {model.name} is FlowSeq, and this goes word by word")

    @contextmanager
    def working(self) -> Iterator[None]:
        """PyTorch keeps a current GPU for each thread, and a worker's thread is new."""
        placed = torch.cuda.device(self._device) if self._device.type == "cuda" else nullcontext()
        with torch_threads(self._threads), placed:
            yield

    @torch.no_grad()
    def replace_weights(self, weights: Mapping[str, Tensor]) -> None:
        for name, weight in weights.items():
            self._network.get_parameter(f"{name}.weight").copy_(weight)


def _precision(model: Model, wanted: str, device: torch.device) -> str:
    if model.arch == "decoder-only":
        if wanted == "int8":
            raise ConfigError("a language model runs in float32 or bfloat16; use --precision auto")
        return wanted if wanted != "auto" else "bfloat16" if has_bfloat16(device) else "float32"
    if model.arch != "transformer":
        if wanted not in ("auto", "float32"):
            raise ConfigError(f"model {model.name} runs in float32 only; leave out --precision")
        return "float32"
    if device.type != "cuda":
        return "bfloat16" if wanted == "bfloat16" else "float32"
    if wanted == "int8":
        raise ConfigError("int8 is for the processor; use --precision auto, or --device cpu")
    return wanted if wanted != "auto" else "bfloat16" if has_bfloat16(device) else "float32"


def _rows(model: Model, device: torch.device) -> int:
    """Fewer for a large model on a small GPU, so that a batch fits in half of its memory."""
    if isinstance(model.network, CausalNetwork):
        return _CAUSAL_ROWS
    if device.type != "cuda":
        return _CPU_ROWS
    config = model.network.config
    layers = config.decoder.layers if isinstance(config, NetworkConfig) else 1
    memory: int = torch.cuda.get_device_properties(device).total_memory
    return max(1, min(_GPU_ROWS, memory // (2 * _ROW_BYTES * layers * config.width)))
