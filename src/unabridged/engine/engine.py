"""A model made ready to run: the scorer and precision that suit the hardware, and its workers."""

import copy
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial

import torch
from torch import Tensor

from unabridged.engine.context import ContextScorer
from unabridged.engine.device import choose_device, gpu_memory, has_bfloat16
from unabridged.engine.fast import FastScorer
from unabridged.engine.kernels import cpu
from unabridged.engine.options import EngineOptions
from unabridged.engine.packing import PackedNetwork
from unabridged.engine.plain import PlainScorer
from unabridged.engine.recurrent import RecurrentScorer
from unabridged.engine.scheduler import Done, Scheduler
from unabridged.engine.segmental import SegmentalScorer
from unabridged.errors import ConfigError
from unabridged.model.causal import CausalNetwork
from unabridged.model.config import NetworkConfig
from unabridged.model.folder import AnyNetwork, Model
from unabridged.model.network import Network
from unabridged.search.driver import Job, Task
from unabridged.search.plan import Planner
from unabridged.search.scorer import Result, Scorer

_CPU_ROWS = 320
_GPU_ROWS = 2048
# In tree attention every row meets every slot, so a larger batch costs more than it saves.
_CAUSAL_ROWS = 160
# A row's keys and values in one layer, for each unit of width, with room for the cache to grow.
_ROW_BYTES = 1024
_STATEFUL: dict[str, Callable[..., Scorer]] = {"npmt": SegmentalScorer, "lstm": RecurrentScorer}


class Engine:
    """Runs search jobs on a model's weights as they are now. After training, make a new one."""

    @gpu_memory("take a smaller model, or stop other work on the GPU")
    def __init__(self, model: Model, options: EngineOptions | None = None) -> None:
        options = options or EngineOptions()
        if model.arch == "flowseq":
            raise ConfigError(f"model {model.name} is FlowSeq, and this goes word by word")
        self.device = choose_device(options.device)
        kernels = self.device.type == "cpu" and cpu.USABLE
        self.precision = _precision(options.precision, self.device, kernels)
        if isinstance(model.network, CausalNetwork):
            kernels, self.precision = False, _causal_precision(options.precision, self.device)
        elif not isinstance(model.network, Network):
            if options.precision not in ("auto", "float32"):
                raise ConfigError(f"model {model.name} runs in float32 only; leave out --precision")
            kernels, self.precision = False, "float32"
        elif kernels and model.network.context is not None:
            kernels, self.precision = False, self.precision.replace("int8", "float32")
        self.planner = Planner(
            eos=model.network.config.eos,
            max_length=model.max_target_length,
            decode=model.vocabulary.decode,
        )
        threads = self._threads = options.threads or _cores()
        frame = model.vocabulary.frame
        make: Callable[[], Scorer]
        self._runs: PackedNetwork | AnyNetwork | CausalNetwork
        if isinstance(model.network, CausalNetwork):
            from unabridged.engine.causal import CausalScorer

            self._runs = model.network.converted(self.device, getattr(torch, self.precision))
            make = partial(CausalScorer, self._runs, frame)
        elif not isinstance(model.network, Network):
            self._runs = copy.deepcopy(model.network).to(self.device).eval()
            make = partial(_STATEFUL[model.arch], self._runs, frame)
        elif kernels:
            with torch_threads(threads):
                packed = self._runs = PackedNetwork(model.network, self.precision)
            make = partial(FastScorer, packed, frame)
        else:
            kind = getattr(torch, self.precision)
            network = self._runs = copy.deepcopy(model.network).to(self.device, kind).eval()
            scorer = PlainScorer if network.context is None else ContextScorer
            make = partial(scorer, network, frame, self.device.type == "cuda")
        workers, each = (threads, 1) if kernels else (1, threads)
        rows = _rows(model, self.device)
        self._scheduler = Scheduler(make, workers, rows, partial(_working, self.device, each))

    def run(self, jobs: Sequence[Job[Result]], on_done: Done = lambda _: None) -> list[Result]:
        """Run jobs side by side, and give their results in order. Any thread may call this."""
        return self.run_tasks([job.alone() for job in jobs], on_done)

    def replace_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Run on other matrices, by their layers' names. The model is not changed."""
        with self._scheduler.paused(), torch.no_grad():
            for name, weight in weights.items():
                if isinstance(self._runs, PackedNetwork):
                    self._runs.replace_weight(name, weight)
                else:
                    self._runs.get_parameter(f"{name}.weight").copy_(weight)

    def torch_threads(self) -> AbstractContextManager[None]:
        """Hold other PyTorch work to the cores that this engine was given."""
        return torch_threads(self._threads)

    @gpu_memory("take a narrower --beam or a smaller model")
    def run_tasks(self, tasks: Sequence[Task[Result]], on_done: Done) -> list[Result]:
        """Calls from several threads share the running batches."""
        return self._scheduler.run(tasks, on_done)


def _precision(wanted: str, device: torch.device, kernels: bool) -> str:
    if wanted == "int8" and not kernels:
        raise ConfigError("int8 needs an x86-64 processor with AVX2; use --precision auto")
    if wanted != "auto":
        return wanted
    if device.type == "cuda" and has_bfloat16(device):
        return "bfloat16"
    return "int8" if kernels else "float32"


def _causal_precision(wanted: str, device: torch.device) -> str:
    if wanted == "int8":
        raise ConfigError("a language model runs in float32 or bfloat16; use --precision auto")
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


def _cores() -> int:
    """This process's share of the cores that it may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


@contextmanager
def _working(device: torch.device, threads: int) -> Iterator[None]:
    """PyTorch keeps a current GPU for each thread, and a worker's thread is new."""
    on_device = torch.cuda.device(device) if device.type == "cuda" else nullcontext()
    with torch_threads(threads), on_device:
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
