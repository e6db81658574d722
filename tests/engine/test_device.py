"""Choosing a device, and what can go wrong there. GPUs are faked; `test_cuda.py` needs one."""

import pytest
import torch

from unabridged.engine.device import choose_device, gpu_memory
from unabridged.errors import ConfigError, RunError


def pretend(monkeypatch, gpus):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)


@pytest.mark.parametrize(
    ("name", "gpus", "rank", "wanted"),
    [
        ("auto", 0, 1, "cpu"),
        ("cpu", 2, 1, "cpu"),
        ("auto", 2, 0, "cuda:0"),
        ("auto", 2, 1, "cuda:1"),
        ("CUDA", 2, 3, "cuda:1"),
        ("cuda:0", 2, 1, "cuda:0"),
    ],
)
def test_each_process_takes_its_own_gpu_unless_one_is_named(name, gpus, rank, wanted, monkeypatch):
    pretend(monkeypatch, gpus)
    monkeypatch.setenv("LOCAL_RANK", str(rank))
    assert str(choose_device(name)) == wanted


@pytest.mark.parametrize(("name", "gpus"), [("cuda", 0), ("cuda:2", 2), ("tpu", 1)])
def test_a_missing_device_is_refused(name, gpus, monkeypatch):
    pretend(monkeypatch, gpus)
    with pytest.raises(ConfigError, match=f"no device {name} here; use --device cpu"):
        choose_device(name)


def test_only_a_lack_of_gpu_memory_gets_its_remedy():
    with pytest.raises(RunError, match="out of memory; wait"), gpu_memory("wait"):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    with pytest.raises(RuntimeError, match="shapes"), gpu_memory("wait"):
        raise RuntimeError("shapes cannot be multiplied")
