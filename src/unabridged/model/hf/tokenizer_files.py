"""Reading each family's tokenizer files into a `Vocabulary` for one language pair.

T5 and Marian files are read directly, as importing `transformers` would double the start-up time
of these small models. The multilingual families get their language tags from `transformers`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import permutations, product
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from unabridged.errors import ModelError
from unabridged.model.config import CommonConfig
from unabridged.model.hf.families import T5_FAMILIES
from unabridged.model.locate import ENCODER_TOKENIZER, read_json
from unabridged.model.subwords import MappedSubwords, Subwords, TokenizerSubwords
from unabridged.model.vocabulary import Frame, Vocabulary, is_control
from unabridged.model.zero_shot import foreign_tokens
from unabridged.text.languages import Language

Pair = tuple[Language | None, Language | None]

_NLLB_OR_MBART_TAG = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}")


def read_vocabulary(folder: Path, network: CommonConfig, pair: Pair) -> Vocabulary:
    """The vocabulary for `pair`, which may be left open where the files name just one."""
    config = read_json(folder / "config.json")
    readers: dict[str, Callable[[Path, dict[str, Any], CommonConfig, Pair], Vocabulary]] = {
        "t5": _t5,
        "mt5": _t5,
        "marian": _marian,
        "m2m_100": _multilingual,
        "mbart": _multilingual,
    }
    vocabulary = readers[config["model_type"]](folder, config, network, pair)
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


def first_task(folder: Path) -> Pair:
    """The first pair that a T5 checkpoint lists. It stays open if there is no such list."""
    tasks = _task_prefixes(read_json(folder / "config.json"))
    source, _, target = next(iter(tasks), "").partition(" to ")
    return Language.find(source), Language.find(target)


def known_pairs(folder: Path) -> list[tuple[Language, Language]]:
    """Every pair that a checkpoint's files name. They may name none."""
    config = read_json(folder / "config.json")
    spelled: Iterable[Iterable[str]]
    if config["model_type"] in T5_FAMILIES:
        spelled = (task.partition(" to ")[::2] for task in _task_prefixes(config))
    elif config["model_type"] == "marian":
        settings = _marian_settings(folder)
        source, only = (settings.get(f"{side}_lang") or "" for side in ("source", "target"))
        targets = [*_marian_tags(read_json(folder / "vocab.json"))] or [only]
        sources = settings.get("source_langs", [source])
        spelled = product(sources, settings.get("target_langs", targets))
    else:
        spelled = permutations(sorted(_language_tags(_transformers_tokenizer(folder))), 2)
    find = cache(Language.find)
    pairs = (map(find, pair) for pair in spelled)
    return [(source, target) for source, target in pairs if source and target and source != target]


def trained_pairs(folder: Path) -> list[tuple[Language, Language]]:
    """The pairs of a model that was trained here from scratch. Nothing for any other."""
    return known_pairs(folder) if "source_langs" in _marian_settings(folder) else []


def _task_prefixes(config: dict[str, Any]) -> dict[str, str]:
    return {
        task.removeprefix("translation_").replace("_to_", " to "): settings.get("prefix", "")
        for task, settings in (config.get("task_specific_params") or {}).items()
        if task.startswith("translation_")
    }


def _t5(folder: Path, config: dict[str, Any], network: CommonConfig, pair: Pair) -> Vocabulary:
    source, target = _both(pair)
    if (folder / "tokenizer.json").exists():
        subwords = TokenizerSubwords(Tokenizer.from_file(str(folder / "tokenizer.json")))
    else:
        _need(folder, "spiece.model")
        subwords = TokenizerSubwords(_transformers_tokenizer(folder).backend_tokenizer)
    prefixes = _task_prefixes(config)
    wanted = f"{source.code} to {target.code}"
    if prefixes and wanted not in prefixes:
        raise _lacks(wanted, prefixes)
    prefix = prefixes.get(wanted, f"translate {source.name} to {target.name}: ")
    frame = Frame(
        before=tuple(subwords.encode(prefix.strip())),
        after=(network.eos,),
        start=(config.get("decoder_start_token_id") or config.get("pad_token_id") or 0,),
        banned=_banned(subwords, network),
    )
    return Vocabulary(source, target, subwords, subwords, frame, folder)


def _marian(folder: Path, config: dict[str, Any], network: CommonConfig, pair: Pair) -> Vocabulary:
    _need(folder, "source.spm", "target.spm", "vocab.json")
    settings = _marian_settings(folder)
    tokens = read_json(folder / "vocab.json")
    separate = settings.get("separate_vocabs")
    target_tokens = read_json(folder / "target_vocab.json") if separate else tokens
    tags = _marian_tags(tokens)

    # A model for a group of languages names the group here, which is no language.
    own = [Language.find(settings.get(side) or "") for side in ("source_lang", "target_lang")]
    source, target = _both((pair[0] or own[0], pair[1] or own[1]))
    tag = target.best_of(tags)
    if (own[0] and not source.is_like(own[0])) or (own[1] and not (tag or target.is_like(own[1]))):
        has = f"{settings.get('source_lang')} to {settings.get('target_lang')}"
        raise _lacks(f"{source} to {target}", [has])
    if tags and not tag and not own[1]:
        raise _lacks(f"into {target}", tags)
    # Our own models list their languages.
    sources = settings.get("source_langs")
    if sources and not source.best_of(sources):
        raise _lacks(f"from {source}", sources)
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
    return Vocabulary(source, target, source_subwords, target_subwords, frame, folder)


def _marian_settings(folder: Path) -> dict[str, Any]:
    path = folder / "tokenizer_config.json"
    return read_json(path) if path.exists() else {}


def _marian_tags(tokens: dict[str, int]) -> dict[str, int]:
    return {piece[2:-2]: token for piece, token in tokens.items() if re.fullmatch(">>.+<<", piece)}


def _multilingual(
    folder: Path, config: dict[str, Any], network: CommonConfig, pair: Pair
) -> Vocabulary:
    source, target = _both(pair)
    tokenizer = _transformers_tokenizer(folder)
    subwords: Subwords
    if hasattr(tokenizer, "backend_tokenizer"):
        subwords = TokenizerSubwords(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))
    else:
        subwords = MappedSubwords(folder / "sentencepiece.bpe.model", tokenizer.encoder)
    tags = _language_tags(tokenizer)
    source_tag, target_tag = source.best_of(tags), target.best_of(tags)
    if source_tag is None or target_tag is None:
        raise _lacks(f"{source} to {target}", tags)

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


def _both(pair: Pair) -> tuple[Language, Language]:
    source, target = pair
    if source is None or target is None:
        raise ModelError("it does not name one language pair; give both --from and --to")
    return source, target


def _need(folder: Path, *names: str) -> None:
    for name in names:
        if not (folder / name).exists():
            raise ModelError(f"its tokenizer file {name} is missing; save the tokenizer beside it")


def _lacks(wanted: str, known: Iterable[str]) -> ModelError:
    names = sorted(known)
    listed = ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
    return ModelError(f"it does not translate {wanted}; it has {listed}. Choose another --model")
