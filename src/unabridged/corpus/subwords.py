"""Learning one BPE vocabulary for all languages, stored in the layout of Marian's tokenizer."""

import io
import json
import random
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

EOS, UNKNOWN = 0, 1
# Merges settle long before this, so a larger corpus is sampled and memory stays flat.
SAMPLE_CHARACTERS = 30_000_000
_LONGEST_LINE = 2_000
_LAST_COMPOSED_LETTER = 0x3100


def learn_subwords(
    lines: Iterable[str], characters: int, size: int, folder: Path, extras: Sequence[str] = ()
) -> None:
    """Write a tokenizer of about `size` pieces, from lines that hold `characters` in all.

    A small text gives fewer pieces, and a large alphabet more, as every character gets one.
    `extras` are control pieces, such as tags, which no text is cut into.
    """
    draws = random.Random(0)
    share = SAMPLE_CHARACTERS / max(characters, 1)
    sample = [line[:_LONGEST_LINE] for line in lines if draws.random() < share]
    alphabet: set[str] = set()
    for line in sample:
        alphabet.update(unicodedata.normalize("NFC", line))

    folder.mkdir()
    rules = folder / "rules.tsv"
    rules.write_text(_normalisation_rules(), encoding="ascii")
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(sample),
        model_writer=model,
        model_type="bpe",
        vocab_size=max(size, len(alphabet) * 5 // 4 + 8) - 1,
        hard_vocab_limit=False,
        character_coverage=1.0,
        max_sentence_length=4 * _LONGEST_LINE,
        normalization_rule_tsv=str(rules),
        eos_id=EOS,
        unk_id=UNKNOWN,
        bos_id=-1,
        minloglevel=2,
    )
    rules.unlink()
    # SentencePiece records the path of the rules, which is no business of a model's other users.
    path = str(rules).encode()
    _write_layout(model.getvalue().replace(path, b"_" * len(path)), folder, extras)


def name_languages(folder: Path, sources: Sequence[str], targets: Sequence[str]) -> None:
    """Say what the tokenizer's model translates. Several languages on a side are a group, `mul`."""
    settings: dict[str, object] = {"tokenizer_class": "MarianTokenizer"}
    for side, languages in (("source", sources), ("target", targets)):
        settings[f"{side}_lang"] = "mul" if len(languages) > 1 else languages[0]
        settings[f"{side}_langs"] = list(languages)
    _write_json(folder / "tokenizer_config.json", settings)


def _normalisation_rules() -> str:
    """Join accents to their letters, and make all white space a space.

    SentencePiece's usual NFKC would stop a model from ever writing `，`, `²` or `…`.
    """
    rules = []
    for letter in map(chr, range(1, _LAST_COMPOSED_LETTER)):
        parts = unicodedata.normalize("NFD", letter)
        if letter.isspace() and letter != " ":
            rules.append((letter, " "))
        elif len(parts) > 1 and unicodedata.normalize("NFC", parts) == letter:
            rules.append((parts, letter))
    return "".join(
        f"{' '.join(f'{ord(part):X}' for part in old)}\t{ord(new):X}\n" for old, new in rules
    )


def _write_layout(model: bytes, folder: Path, extras: Sequence[str]) -> None:
    cutter = SentencePieceProcessor(model_proto=model)
    pieces = [*map(cutter.id_to_piece, range(cutter.get_piece_size())), *extras, "<pad>"]
    pad = len(pieces) - 1
    files = {
        "vocab.json": {piece: token for token, piece in enumerate(pieces)},
        "config.json": {
            "model_type": "marian",
            "vocab_size": pad + 1,
            "eos_token_id": EOS,
            "pad_token_id": pad,
            "decoder_start_token_id": pad,
        },
    }
    for name, content in files.items():
        _write_json(folder / name, content)
    for name in ("source.spm", "target.spm"):
        (folder / name).write_bytes(model)


def _write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
