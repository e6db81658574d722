"""Writing a parallel corpus: two files, or one of TSV, JSON Lines or TMX."""

import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from unabridged.corpus.columns import Sides
from unabridged.errors import ConfigError
from unabridged.text.lines import format_suffix
from unabridged.text.output import write_text
from unabridged.text.tmx import write_tmx


def check_format(outputs: Sequence[Path], sides: Sides) -> None:
    suffix = format_suffix(outputs[0])
    if len(outputs) > 2 or (len(outputs) == 1 and suffix not in (".tsv", ".jsonl", ".tmx")):
        raise ConfigError("give --output two files, or one that ends in .tsv, .jsonl or .tmx")
    if len(outputs) == 1 and suffix == ".tmx" and not (sides.source and sides.target):
        raise ConfigError("TMX names its languages; give --from and --to")


def write_pairs(outputs: Sequence[Path], pairs: Iterable[tuple[str, str]], sides: Sides) -> None:
    """With no outputs, the pairs are only gone through."""
    suffix = format_suffix(outputs[0]) if len(outputs) == 1 else None
    source, target = sides.source, sides.target
    named = source and target and source != target
    names = (str(source), str(target)) if named else ("source", "target")
    with ExitStack() as stack:
        streams = [stack.enter_context(write_text(path, backup=True)) for path in outputs]
        if suffix == ".tmx":
            assert source and target
            write_tmx(streams[0], pairs, source, target)
        elif suffix == ".jsonl":
            for pair in pairs:
                record = {"translation": dict(zip(names, pair, strict=True))}
                streams[0].write(json.dumps(record, ensure_ascii=False) + "\n")
        elif suffix:
            # As corpora are: with no quoting, so a text's own tabs become spaces.
            streams[0].writelines(
                "\t".join(text.replace("\t", " ") for text in pair) + "\n" for pair in pairs
            )
        else:
            for pair in pairs:
                for stream, text in zip(streams, pair, strict=False):
                    stream.write(f"{text}\n")
        # Whatever can fail for lack of space must do so before the first file takes its name.
        for stream in streams:
            stream.flush()
