"""A model made ready to run: the scorer and precision that suit the hardware, and its workers."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from unabridged.engine.device import cores, gpu_memory, torch_threads, uses_kernels
from unabridged.engine.fast import KernelRunner
from unabridged.engine.options import EngineOptions
from unabridged.engine.scheduler import Done, Scheduler
from unabridged.model.folder import Model
from unabridged.search.driver import Job, Task
from unabridged.search.plan import Planner
from unabridged.search.scorer import Result

if TYPE_CHECKING:
    from torch import Tensor

    from unabridged.engine.pytorch import TorchRunner


class Engine:
    """Runs search jobs on a model's weights as they are now. After training, make a new one."""

    @gpu_memory("take a smaller model, or stop other work on the GPU")
    def __init__(self, model: Model, options: EngineOptions | None = None) -> None:
        options = options or EngineOptions()
        self._threads = options.threads or cores()
        runner = self._runner = _runner(model, options, self._threads)
        self.precision = runner.precision
        self.planner = Planner(
            eos=model.config.eos, max_length=model.max_target_length, decode=model.vocabulary.decode
        )
        self._scheduler = Scheduler(runner.scorer, runner.workers, runner.rows, runner.working)

    def run(self, jobs: Sequence[Job[Result]], on_done: Done = lambda _: None) -> list[Result]:
        """Run jobs side by side, and give their results in order. Any thread may call this."""
        return self.run_tasks([job.alone() for job in jobs], on_done)

    def replace_weights(self, weights: Mapping[str, "Tensor"]) -> None:
        """Run on other matrices, by their layers' names. The model is not changed."""
        with self._scheduler.paused():
            self._runner.replace_weights(weights)

    def torch_threads(self) -> AbstractContextManager[None]:
        """Hold other PyTorch work to the cores that this engine was given."""
        return torch_threads(self._threads)

    @gpu_memory("take a narrower --beam or a smaller model")
    def run_tasks(self, tasks: Sequence[Task[Result]], on_done: Done) -> list[Result]:
        """Calls from several threads share the running batches."""
        return self._scheduler.run(tasks, on_done)


def _runner(model: Model, options: EngineOptions, threads: int) -> "KernelRunner | TorchRunner":
    plain = model.arch == "transformer" and model.transformer_config.context is None
    if plain and uses_kernels(options.device):
        return KernelRunner(model, options.precision.replace("auto", "int8"), threads)
    from unabridged.engine.pytorch import TorchRunner

    return TorchRunner(model, options, threads)
