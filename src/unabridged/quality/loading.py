"""Pretrained encoders and language models in PyTorch, and the batching of their input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from unabridged.engine.device import choose_device, gpu_memory, has_bfloat16
from unabridged.engine.options import EngineOptions
from unabridged.errors import ModelError
from unabridged.model.locate import explained, locate, read_json
from unabridged.model.padding import pad
from unabridged.quality.bert import Pieces
from unabridged.quality.encoder_kinds import load_tokenizer
from unabridged.quality.weights import Floats


@dataclass(frozen=True)
class Pretrained:
    name: str
    network: Any
    tokenizer: Any


class PlainBert:
    """An encoder through `transformers`."""

    @gpu_memory("take --encoder small")
    def __init__(self, folder: Path, layers: Sequence[int], engine: EngineOptions) -> None:
        device, dtype = _place(engine)
        network = _network(folder, "AutoModel", torch.float32)
        # Most of the weights are the word table. Left as it is in its file, it takes no time to
        # convert, and only the rows in use take memory.
        table = network.get_input_embeddings()
        network.set_input_embeddings(None)
        network.to(device, dtype).set_input_embeddings(table.to(device))
        table.register_forward_hook(lambda _table, _ids, rows: rows.to(dtype))
        self._network, self._layers = network, layers

    @gpu_memory("take --encoder small")
    @torch.inference_mode()
    def states(self, pieces: Pieces) -> list[Floats]:
        results = {}
        for batch in batches([len(piece) for piece in pieces]):
            ids, present = pad([pieces[index] for index in batch], self._network.device)
            output = self._network(ids, attention_mask=present, output_hidden_states=True)
            states = torch.stack([output.hidden_states[n] for n in self._layers], dim=1)
            for index, own in zip(batch, states.float().cpu().numpy(), strict=True):
                results[index] = own[:, : len(pieces[index])]
        return [results[index] for index in range(len(pieces))]

    @torch.inference_mode()
    def pool(self, firsts: Floats) -> Floats:
        pooler = self._network.pooler
        given = torch.from_numpy(firsts)[:, None].to(pooler.dense.weight)
        pooled: Floats = pooler(given).float().cpu().numpy()
        return pooled


def load_language_model(name: str, engine: EngineOptions) -> Pretrained:
    """Load a masked or a causal model, as its configuration says."""
    device, dtype = _place(engine)
    with explained(f"language model {name}", "--lm"):
        folder = locate(name)
        [architecture, *_] = read_json(folder / "config.json").get("architectures") or [""]
        if architecture.endswith("MaskedLM"):
            network = _network(folder, "AutoModelForMaskedLM", dtype)
        elif architecture.endswith(("CausalLM", "LMHeadModel")):
            network = _network(folder, "AutoModelForCausalLM", dtype)
        else:
            raise ModelError("it is neither causal nor masked; give --lm one such as gpt2")
        return Pretrained(name, network.to(device), load_tokenizer(folder))


def batches(lengths: Sequence[int], subwords: int = 1024) -> Iterator[list[int]]:
    """Indices in groups of like length, so that little work goes to padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        area = (len(batch) + 1) * lengths[index]
        uneven = batch and area > subwords / 4 and lengths[index] > 1.2 * lengths[batch[0]]
        if batch and (area > subwords or uneven):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _network(folder: Path, family: str, dtype: torch.dtype) -> Any:
    import transformers  # it takes seconds, and the default encoder does without it

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    load = getattr(transformers, family).from_pretrained
    return load(folder, dtype=dtype, trust_remote_code=False).eval()


def _place(engine: EngineOptions) -> tuple[torch.device, torch.dtype]:
    """Where `transformers` runs a model. It has no int8, so that counts as `auto`."""
    device = choose_device(engine.device)
    if engine.threads:
        torch.set_num_threads(engine.threads)
    if engine.precision in ("float32", "bfloat16"):
        return device, getattr(torch, engine.precision)
    return device, torch.bfloat16 if has_bfloat16(device) else torch.float32
