"""Replaying a decoder step as a CUDA graph, which spares the launch of its hundreds of kernels."""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

_MOST_GRAPHS = 256
# PyTorch allows a process one capture at a time.
_CAPTURING = threading.Lock()


def rounded_up(size: int) -> int:
    """The next power of two, so that few shapes ever occur."""
    return 1 << (int(size) - 1).bit_length()


class Graphs:
    """One graph for each shape of input. They share their memory, as one runs at a time."""

    def __init__(self, device: torch.device) -> None:
        # Memory is reused only on the stream that freed it, so all captures take one.
        self._stream = torch.cuda.Stream(device)
        self._pool: Any = None
        self._graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]] = {}

    def run(
        self, step: Callable[..., list[Tensor]], variant: Hashable, inputs: Sequence[Tensor]
    ) -> list[Tensor]:
        """As `step(*inputs)`, which must be safe to repeat. The next run overwrites the results."""
        key = (variant, *(tensor.shape for tensor in inputs))
        with torch.cuda.device(inputs[0].device):
            if key not in self._graphs:
                if len(self._graphs) == _MOST_GRAPHS:
                    return step(*inputs)
                with _CAPTURING:
                    self._capture(key, step, [tensor.clone() for tensor in inputs])
            graph, places, results = self._graphs[key]
            for place, tensor in zip(places, inputs, strict=True):
                place.copy_(tensor)
            graph.replay()
        return results

    def clear(self) -> None:
        self._graphs.clear()
        self._pool = None

    def _capture(
        self, key: Hashable, step: Callable[..., list[Tensor]], places: list[Tensor]
    ) -> None:
        graph, stream = torch.cuda.CUDAGraph(), self._stream
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step(*places)  # libraries set themselves up on first use, which cannot be captured
            # `torch.cuda.graph` would wait for the whole device and empty its cache. In any mode
            # but "relaxed", an allocation in another thread, or a graph that the garbage
            # collector frees in this one, would spoil the capture.
            graph.capture_begin(self._pool, capture_error_mode="relaxed")
            try:
                results = step(*places)
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(stream)
        self._pool = graph.pool()
        self._graphs[key] = (graph, places, results)
