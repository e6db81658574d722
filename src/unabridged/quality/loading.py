"""Loading the pretrained encoders and language models, and batching their input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Regex, Tokenizer, models, normalizers

from unabridged.engine.device import choose_device, gpu_memory, has_bfloat16
from unabridged.engine.kernels import cpu
from unabridged.engine.options import EngineOptions
from unabridged.errors import ModelError
from unabridged.model.locate import explained, locate, read_json


@dataclass(frozen=True)
class Pretrained:
    name: str
    network: Any
    tokenizer: Any


@gpu_memory("take --encoder small")
def load_encoder_network(folder: Path, engine: EngineOptions) -> Any:
    device, dtype = _place(engine)
    network = _network(folder, "AutoModel", torch.float32)
    # Most of the weights are the word table. Left as it is in its file, it takes no time to
    # convert, and only the rows in use take memory.
    table = network.get_input_embeddings()
    network.set_input_embeddings(None)
    network.to(device, dtype).set_input_embeddings(table.to(device))
    table.register_forward_hook(lambda _table, _ids, rows: rows.to(dtype))
    return network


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


def uses_kernels(engine: EngineOptions) -> bool:
    """Whether an encoder runs in int8 on the engine's kernels."""
    return engine.precision in ("auto", "int8") and cpu.USABLE and _place(engine)[0].type == "cpu"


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


def load_tokenizer(folder: Path) -> Any:
    """It never cuts or pads, and reads `</s>` or `[SEP]` in a text as text."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    if isinstance(tokenizer.model, models.Unigram):
        # Its control tokens are ordinary pieces too, so they must be broken up to count as text.
        broken = normalizers.Replace(Regex("<(?=(/?s|pad|unk|mask)>)"), "< ")
        tokenizer.normalizer = normalizers.Sequence([*filter(None, [tokenizer.normalizer]), broken])
    return tokenizer


def _place(engine: EngineOptions) -> tuple[torch.device, torch.dtype]:
    """Where `transformers` runs a model. It has no int8, so that counts as `auto`."""
    device = choose_device(engine.device)
    if engine.precision in ("float32", "bfloat16"):
        return device, getattr(torch, engine.precision)
    return device, torch.bfloat16 if has_bfloat16(device) else torch.float32
