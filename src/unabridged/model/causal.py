"""A decoder-only language model of `transformers`, framed by a prompt as a translation model."""

import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from unabridged.errors import ModelError
from unabridged.model.config import CausalConfig
from unabridged.model.prompts import CHAT, COMPLETION, prompt_for
from unabridged.model.subwords import WORD_START, TokenizerSubwords
from unabridged.model.vocabulary import Frame, Vocabulary
from unabridged.text.languages import Language

_MOST_POSITIONS = 2048
_ATTENTION = {"full_attention", "sliding_attention"}
_MARK = "\ue000"
# Texts that begin and end in different ways, to find the tokens of a prompt that no text changes.
_PROBES = "The end.", "a b", "7", '"Où ?"', "海。", "(x)!"


class CausalNetwork(torch.nn.Module):
    def __init__(self, model: Any, config: CausalConfig) -> None:
        super().__init__()
        self.model, self.config = model, config

    def converted(self, device: torch.device, kind: torch.dtype) -> "CausalNetwork":
        """Itself if nothing changes, as its weights may be too large to hold twice."""
        if (self.model.device, self.model.dtype) == (device, kind):
            return self
        return CausalNetwork(_weights(self.model.name_or_path, kind).to(device), self.config)


@dataclass(frozen=True)
class PromptedVocabulary(Vocabulary):
    prompt_tokens: Callable[[str], list[int]]
    """The whole prompt for a source text."""
    lead: str
    """What the model writes between its prompt and the first word."""
    eos: int

    def encode_source(self, text: str) -> list[int]:
        """As the text is cut within its prompt, where its ends may merge with their neighbours."""
        plain = self.source_subwords.encode(text)
        if not plain:
            return []
        whole, frame = self.prompt_tokens(text), self.frame
        own = whole[len(frame.before) : -len(frame.after) - 1]
        # A text that spells a control token must not end the user's turn.
        steers = not {self.eos, *frame.banned}.isdisjoint(own)
        return plain if steers or [*frame.around(own), *frame.start] != whole else own

    def encode_target(self, text: str) -> list[int]:
        return self.target_subwords.encode(self.lead + text) if text else []

    def encode_term(self, text: str) -> list[int]:
        spaced = self.target_subwords.encode(" " * self.target.spaced + text)
        return spaced[1:] if self.target_subwords.piece(spaced[0]) == WORD_START else spaced


class _ByteSubwords(TokenizerSubwords):
    """Pieces are given as SentencePiece would spell them, and not as a table of bytes does."""

    def piece(self, token: int) -> str | None:
        if (piece := super().piece(token)) is None or piece.startswith(WORD_START):
            return piece
        return str(self._tokenizer.decode([token], False)).replace(" ", WORD_START) or piece


def read_prompted(
    folder: Path, name: str, source: Language, target: Language, template: str | None
) -> tuple[PromptedVocabulary, CausalConfig]:
    """All but the weights. Only models whose code is a part of `transformers` are read."""
    import transformers

    local: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    try:
        settings = transformers.AutoConfig.from_pretrained(folder, **local)
        kind: Any = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(settings)]
    except (ValueError, KeyError):
        raise ModelError(
            "transformers does not know its kind, and no code from a model is run; use --endpoint"
        ) from None
    settings = settings.get_text_config()
    layers = set(getattr(settings, "layer_types", None) or ())
    if layers - _ATTENTION or "position_ids" not in inspect.signature(kind.forward).parameters:
        raise ModelError("it is no plain Transformer; run it in a server, and use --endpoint")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
    prompt = prompt_for(name, template, CHAT if tokenizer.chat_template else COMPLETION)
    chat = prompt.chat and bool(tokenizer.chat_template)
    message = _MARK.join(prompt.around(source, target))
    before, after = (_chat(tokenizer, message) if chat else message).split(_MARK)

    def prompt_tokens(text: str) -> list[int]:
        return list(tokenizer.encode(before + text + after, add_special_tokens=not chat))

    tried = [prompt_tokens(probe) for probe in _PROBES]
    head, tail = _shared_start(tried), _shared_start([one[::-1] for one in tried])[::-1]
    if not tail:
        raise ModelError("its prompt must go on after {text}, such as with a line for {target}:")
    control = {token for token, one in tokenizer.added_tokens_decoder.items() if one.special}
    eos = _end_of_turn(tokenizer, control) if chat else tokenizer.eos_token_id
    banned = (control | set(range(len(tokenizer), settings.vocab_size))) - {eos}
    frame = Frame(before=head, after=tail[:-1], start=tail[-1:], banned=tuple(sorted(banned)))
    subwords = _ByteSubwords(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))
    # SentencePiece puts a space before a text of its own accord.
    adds_space = (subwords.piece(subwords.encode("a")[0]) or "").startswith(WORD_START)
    lead = "" if adds_space or after[-1].isspace() or chat else " "
    vocabulary = PromptedVocabulary(
        source, target, subwords, subwords, frame, folder, prompt_tokens, lead, eos
    )
    # Within its window, a layer of sliding attention sees everything.
    limits = (getattr(settings, key, None) for key in ("max_position_embeddings", "sliding_window"))
    places = min(filter(None, [*limits, _MOST_POSITIONS]))
    return vocabulary, CausalConfig(eos, places // 2)


def read_causal(folder: Path, config: CausalConfig) -> CausalNetwork:
    """The weights stay in the type that they were stored in, and are mapped from their file."""
    return CausalNetwork(_weights(folder, "auto"), config)


def _weights(folder: str | Path, kind: str | torch.dtype) -> Any:
    import transformers

    transformers.logging.disable_progress_bar()
    return transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=kind, trust_remote_code=False, local_files_only=True, weights_only=True
    )


def _chat(tokenizer: Any, message: str, reply: str | None = None) -> str:
    turns = [{"role": "user", "content": message}]
    turns += [{"role": "assistant", "content": reply}] if reply else []
    settings = {"add_generation_prompt": not reply, "enable_thinking": False}
    return str(tokenizer.apply_chat_template(turns, tokenize=False, **settings))


def _end_of_turn(tokenizer: Any, control: set[int]) -> int:
    """The token that follows a reply, which is not always the one that ends a document."""
    rest = _chat(tokenizer, "Hello", _MARK).partition(_MARK)[2]
    tokens = tokenizer.encode(rest, add_special_tokens=False)
    return int(next((token for token in tokens if token in control), tokenizer.eos_token_id))


def _shared_start(rows: Sequence[list[int]]) -> tuple[int, ...]:
    columns = itertools.takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))
    return tuple(column[0] for column in columns)
