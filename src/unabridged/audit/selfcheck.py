"""Comparing our reading of a checkpoint with that of `transformers`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import transformers

from unabridged.engine.options import EngineOptions
from unabridged.errors import ModelError
from unabridged.model.folder import Model
from unabridged.model.locate import MANIFEST
from unabridged.translate.backends.neural import Neural
from unabridged.translate.translator import Translator

TOLERANCE = 0.01
SENTENCES = (
    "The ferry is late.",
    "We can wait inside, where it's warm, until 5:30.",
    "Although nobody had asked her, the harbour master explained why the boat hadn't left.",
)


@dataclass(frozen=True)
class Comparison:
    same_subwords: bool
    reference: float
    plain: float
    """In float32."""
    fast: float
    """In the precision that `translate` would use."""

    @property
    def agrees(self) -> bool:
        return self.same_subwords and abs(self.plain - self.reference) <= TOLERANCE


@torch.no_grad()
def compare(
    model: Model, options: EngineOptions, sources: Sequence[str], targets: Sequence[str] | None
) -> tuple[list[Comparison], str]:
    """Score each pair both ways, and name the fast precision.

    Without `targets`, the model's own translations serve.
    """
    vocabulary, frame = model.vocabulary, model.vocabulary.frame
    if (vocabulary.folder.parent / MANIFEST).exists():
        raise ModelError(
            f"{model.name} is a folder of ours, which transformers cannot read; export it first"
        )
    fast = Translator(Neural(model, options))
    if targets is None:
        # A broken model may ramble, and its text may then cut into more subwords than it can read.
        most = model.max_target_length // 2
        targets = [own.text[:most].strip() for own in fast.translate(sources, bare=True, beam=1)]
    exact = Translator(Neural(model, options.replace(precision="float32")))

    transformers.logging.disable_progress_bar()
    with warnings.catch_warnings(action="ignore"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            vocabulary.folder, trust_remote_code=False
        )
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        vocabulary.folder, dtype=torch.float32, trust_remote_code=False, weights_only=True
    )
    comparisons = []
    pairs = zip(
        sources, targets, exact.score(sources, targets), fast.score(sources, targets), strict=True
    )
    for source, target, plain, quick in pairs:
        given = tokenizer(source, add_special_tokens=False).input_ids
        wanted = tokenizer(text_target=target, add_special_tokens=False).input_ids
        logits = network(
            input_ids=torch.tensor([frame.around(given)]),
            decoder_input_ids=torch.tensor([[*frame.start, *wanted]]),
        ).logits[0, len(frame.start) - 1 :]
        gold = torch.tensor([*wanted, tokenizer.eos_token_id])
        reference = logits.log_softmax(-1).gather(1, gold[:, None]).sum().item()
        same = (given, wanted) == (
            vocabulary.encode_source(source),
            vocabulary.encode_target(target),
        )
        comparisons.append(Comparison(same, reference, plain.log_prob, quick.log_prob))
    return comparisons, fast.engine.precision
