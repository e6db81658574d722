"""Where a run computes: its device, its precision, and its place among `torchrun`'s processes."""

import ctypes
import json
import os
import platform
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from unabridged.engine.device import choose_device, gpu_memory, has_bfloat16
from unabridged.errors import RunError
from unabridged.train.options import MachineOptions

Plain = TypeVar("Plain")


@dataclass(frozen=True)
class Machine:
    device: torch.device
    dtype: torch.dtype
    """Of matrix products. Weights, gradients and moments are always float32."""
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """One process validates, reports and writes."""
        return self.rank == 0

    @property
    def flops(self) -> float:
        """A rough guess at the speed of all the processes together."""
        each = 2e13 if self.device.type == "cuda" else 2.5e10 * torch.get_num_threads()
        return each * self.processes * (2.5 if self.dtype == torch.bfloat16 else 1)

    def autocast(self) -> torch.autocast:
        mixed = self.dtype == torch.bfloat16
        # Threads would share the cache of cast weights, and each weight is cast only once anyway.
        return torch.autocast(self.device.type, torch.bfloat16, mixed, cache_enabled=False)

    def add_up(self, tensor: Tensor) -> None:
        """Replace the tensor by its sum over the processes."""
        if self.processes > 1:
            with _contact():
                distributed.all_reduce(tensor)

    def follow(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by the leader's."""
        if self.processes > 1:
            with _contact():
                for tensor in tensors:
                    distributed.broadcast(tensor.detach(), 0)

    def agree(self, value: Plain) -> Plain:
        """Wait for the leader, and take its value, which travels as JSON."""
        if self.processes == 1:
            return value
        text = json.dumps(value).encode() if self.leads else b""
        size = torch.tensor(len(text), device=self.device)
        with _contact():
            distributed.broadcast(size, 0)
            codes = torch.tensor(list(text.ljust(int(size))), device=self.device)
            distributed.broadcast(codes, 0)
        agreed: Any = json.loads(bytes(codes.tolist()))
        return value if self.leads else agreed


@contextmanager
def open_machine(options: MachineOptions) -> Iterator[Machine]:
    """Choose the device and precision, and join the other processes if `torchrun` made any."""
    device = choose_device(options.device)
    mixed = has_bfloat16(device) if options.precision == "auto" else options.precision != "float32"
    processes = int(os.environ.get("WORLD_SIZE", 1))
    threads = torch.get_num_threads()
    torch.set_num_threads(options.threads or threads)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    else:
        _keep_freed_memory()
    if processes > 1:
        # The others wait while the leader encodes the corpus, which can take hours.
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(hours=24))
    try:
        rank = distributed.get_rank() if processes > 1 else 0
        with gpu_memory("raise --parts, lower --batch-tokens or --max-length"):
            yield Machine(device, torch.bfloat16 if mixed else torch.float32, rank, processes)
    finally:
        torch.set_num_threads(threads)
        if processes > 1:
            distributed.destroy_process_group()


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise RunError("another process of this run has stopped; see its message") from error


def _keep_freed_memory() -> None:
    """Otherwise glibc hands each step's tensors back, and the next step faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)
