"""Reading each family's tokenizer files into a `Vocabulary` for one language pair.

T5 and Marian files are read directly, as importing `transformers` would double the start-up time
of these small models. The multilingual families get their language tags from `transformers`.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import permutations, product
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from unabridged.errors import ModelError
from unabridged.model.config import CommonConfig
from unabridged.model.hf.families import T5_FAMILIES
from unabridged.model.hf.pairs import (
    Pair,
    both,
    lacks,
    note_variety,
    tag_for,
    task_prefix,
    task_prefixes,
)
from unabridged.model.locate import ENCODER_TOKENIZER, read_json
from unabridged.model.prompts import prompt_for
from unabridged.model.subwords import MappedSubwords, Subwords, TokenizerSubwords
from unabridged.model.vocabulary import MADLAD_TAG, Frame, Vocabulary, is_control
from unabridged.model.zero_shot import foreign_tokens
from unabridged.text.languages import Language

# Sound Opus-MT models have 99.7% or more.
_LEAST_COVERAGE = 0.9
_NLLB_OR_MBART_TAG = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}")


def read_vocabulary(
    folder: Path, network: CommonConfig, pair: Pair, prompt: str | None = None
) -> Vocabulary:
    """The vocabulary for `pair`, which may be left open where the files name just one."""
    config = read_json(folder / "config.json")
    if config["model_type"] in T5_FAMILIES:
        vocabulary = _t5(folder, config, network, pair, prompt)
    elif prompt:
        raise ModelError("only T5 and language models take a prompt; leave out --prompt")
    else:
        read = _marian if config["model_type"] == "marian" else _multilingual
        vocabulary = read(folder, config, network, pair)
    if not (folder / ENCODER_TOKENIZER).exists():
        return vocabulary
    tokenizer = Tokenizer.from_file(str(folder / ENCODER_TOKENIZER))
    subwords = TokenizerSubwords(tokenizer)
    first, last = tokenizer.encode("").ids
    frame = replace(vocabulary.frame, before=(first,), after=(last,))
    return replace(vocabulary, source_subwords=subwords, frame=frame)


def target_tag(language: str) -> str:
    """The piece that asks a multilingual model for this language, as Opus-MT spells it."""
    return f">>{language}<<"


def source_tag(language: str) -> str:
    return f"<from {language}>"


def known_pairs(folder: Path) -> list[tuple[Language, Language]]:
    """Every pair that a checkpoint's files name. They may name none."""
    config = read_json(folder / "config.json")
    spelled: Iterable[Iterable[str]]
    if config["model_type"] in T5_FAMILIES:
        spelled = (task.partition(" to ")[::2] for task in task_prefixes(config))
        spelled = [*spelled, *permutations(sorted(_madlad_tags(_t5_tokenizer(folder))), 2)]
    elif config["model_type"] == "marian":
        settings = _marian_settings(folder)
        source, only = (settings.get(f"{side}_lang") or "" for side in ("source", "target"))
        targets = [*_marian_tags(read_json(folder / "vocab.json"))] or [only]
        sources = settings.get("source_langs", [source])
        spelled = product(sources, settings.get("target_langs", targets))
    elif config["model_type"] not in ("m2m_100", "mbart"):
        spelled = ()
    else:
        spelled = permutations(sorted(_language_tags(_transformers_tokenizer(folder))), 2)
    find = cache(Language.find)
    pairs = (map(find, pair) for pair in spelled)
    return [(source, target) for source, target in pairs if source and target and source != target]


def trained_pairs(folder: Path) -> list[tuple[Language, Language]]:
    """The pairs of a model that was trained here from scratch. Nothing for any other."""
    return known_pairs(folder) if "source_langs" in _marian_settings(folder) else []


def _t5(
    folder: Path, config: dict[str, Any], network: CommonConfig, pair: Pair, prompt: str | None
) -> Vocabulary:
    source, target = both(pair)
    tokenizer = _t5_tokenizer(folder)
    tags = _madlad_tags(tokenizer)
    prefix, suffix = task_prefix(config, source, target), ""
    if prompt:
        prefix, suffix = prompt_for("", prompt).around(source, target)
    elif tags:
        prefix = f"<2{tag_for(target, tags)}>"
    # A prompt's own tags are read as tags, and those in a user's text are not.
    before, after = (
        tokenizer.encode(part.strip(), add_special_tokens=False).ids for part in (prefix, suffix)
    )
    subwords = TokenizerSubwords(tokenizer)
    start = config.get("decoder_start_token_id")
    frame = Frame(
        before=tuple(before),
        after=(*after, network.eos),
        start=(config.get("pad_token_id") or 0 if start is None else start,),
        banned=_banned(subwords, network),
    )
    return Vocabulary(source, target, subwords, subwords, frame, folder)


def _t5_tokenizer(folder: Path) -> Tokenizer:
    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    else:
        _need(folder, "spiece.model")
        tokenizer = _transformers_tokenizer(folder).backend_tokenizer
    tokenizer.no_padding()
    return tokenizer


def _madlad_tags(tokenizer: Tokenizer) -> list[str]:
    if tokenizer.token_to_id("<2en>") is None:
        return []
    return [tag[1] for piece in tokenizer.get_vocab() if (tag := MADLAD_TAG.fullmatch(piece))]


def _marian(folder: Path, config: dict[str, Any], network: CommonConfig, pair: Pair) -> Vocabulary:
    _need(folder, "source.spm", "target.spm", "vocab.json")
    settings = _marian_settings(folder)
    tokens = read_json(folder / "vocab.json")
    separate = settings.get("separate_vocabs")
    target_tokens = read_json(folder / "target_vocab.json") if separate else tokens
    tags = _marian_tags(tokens)

    own = [_one_language(settings.get(side)) for side in ("source_lang", "target_lang")]
    source, target = both((pair[0] or own[0], pair[1] or own[1]))
    tagged = bool(target.best_of(tags) or (tags and not own[1]))
    if (own[0] and not source.is_like(own[0])) or not (tagged or target.is_like(own[1] or target)):
        has = f"{settings.get('source_lang')} to {settings.get('target_lang')}"
        raise lacks(f"{source} to {target}", [has])
    tag = tag_for(target, tags) if tagged else None
    if not tagged:
        note_variety(target, own[1] or Language(target.code))
    # Our own models list their languages.
    sources = settings.get("source_langs")
    if sources and not source.best_of(sources):
        raise lacks(f"from {source}", sources)
    marks = tags.get(tag or ""), tokens.get(source_tag(source.best_of(sources or ()) or ""))

    target_subwords = MappedSubwords(folder / "target.spm", target_tokens)
    tag_rows = () if separate else tags.values()
    start = config.get("decoder_start_token_id")
    frame = Frame(
        before=tuple(mark for mark in marks if mark is not None),
        after=(tokens["</s>"],),
        start=(config["pad_token_id"] if start is None else start,),
        banned=_banned(
            target_subwords, network, [*tag_rows, *foreign_tokens(folder, source, target)]
        ),
    )
    source_subwords = MappedSubwords(folder / "source.spm", tokens)
    if (coverage := source_subwords.coverage) < _LEAST_COVERAGE:
        raise ModelError(
            f"it is broken: its vocab.json has only {coverage:.0%} of the pieces in source.spm, so "
            "it cannot read its input. Choose another --model"
        )
    return Vocabulary(source, target, source_subwords, target_subwords, frame, folder)


def _one_language(code: str | None) -> Language | None:
    """A model for a group of languages names the group, such as `roa`, or `sh` for Serbo-Croat."""
    return None if code in ("sh", "hbs") else Language.find(code or "")


def _marian_settings(folder: Path) -> dict[str, Any]:
    path = folder / "tokenizer_config.json"
    return read_json(path) if path.exists() else {}


def _marian_tags(tokens: dict[str, int]) -> dict[str, int]:
    return {piece[2:-2]: token for piece, token in tokens.items() if re.fullmatch(">>.+<<", piece)}


def _multilingual(
    folder: Path, config: dict[str, Any], network: CommonConfig, pair: Pair
) -> Vocabulary:
    source, target = both(pair)
    tokenizer = _transformers_tokenizer(folder)
    subwords: Subwords
    if hasattr(tokenizer, "backend_tokenizer"):
        subwords = TokenizerSubwords(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))
    else:
        subwords = MappedSubwords(folder / "sentencepiece.bpe.model", tokenizer.encoder)
    tags = _language_tags(tokenizer)
    target_tag = tag_for(target, tags)
    if (source_tag := source.best_of(tags)) is None:
        raise lacks(f"from {source}", tags)

    tokenizer.src_lang = source_tag
    before, after = tuple(tokenizer.prefix_tokens), tuple(tokenizer.suffix_tokens)
    # mBART-25 alone starts its decoder with the language tag.
    tag_first = config["model_type"] == "mbart" and not before
    frame = Frame(
        before=before,
        after=after,
        start=(tags[target_tag],) if tag_first else (network.eos, tags[target_tag]),
        banned=_banned(subwords, network, tags.values()),
    )
    return Vocabulary(source, target, subwords, subwords, frame, folder)


def _language_tags(tokenizer: Any) -> dict[str, int]:
    if not hasattr(tokenizer, "backend_tokenizer"):
        return dict(tokenizer.lang_code_to_id)
    pieces = tokenizer.get_vocab().items()
    return {piece: token for piece, token in pieces if _NLLB_OR_MBART_TAG.fullmatch(piece)}


def _transformers_tokenizer(folder: Path) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False, local_files_only=True)


def _banned(subwords: Subwords, network: CommonConfig, tags: Iterable[int] = ()) -> tuple[int, ...]:
    rows = range(network.target_vocabulary)
    banned = {row for row in rows if (piece := subwords.piece(row)) is None or is_control(piece)}
    return tuple(sorted(banned.union(tag for tag in tags if tag in rows) - {network.eos}))


def _need(folder: Path, *names: str) -> None:
    for name in names:
        if not (folder / name).exists():
            raise ModelError(f"its tokenizer file {name} is missing; save the tokenizer beside it")
