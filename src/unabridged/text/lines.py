"""Reading text a line at a time. Only LF ends a line, and a CR before it belongs to the end."""

import bz2
import codecs
import gzip
import hashlib
import io
import logging
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any

from unabridged.errors import ConfigError, InputError, option

MAX_LINE_CHARACTERS = 1_000_000
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
"""What reading a file may raise, compressed or not."""

_OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}

# Bytes that did not decode arrive as lone surrogates. NUL means UTF-16 or a binary file.
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


def read_lines(path: Path | None, encoding: str = "utf-8", *, strict: bool = True) -> Iterator[str]:
    """Yield the lines of a plain or compressed file, or of standard input, without their ends.

    The file is opened at once, so a missing one fails before any other work starts.
    Unless `strict`, a line with a bad byte is yielded too, and fails `is_text`.
    """
    name = "standard input" if path is None else str(path)
    try:
        codecs.lookup(encoding)
        stream = io.TextIOWrapper(open_binary(path), encoding, "surrogateescape", newline="\n")
    except LookupError:
        raise _unknown(encoding) from None
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}; check the path") from None
    return _lines(stream, name, encoding, strict)


def count_lines(path: Path, encoding: str = "utf-8") -> int:
    """Read a file through, which also checks every line of it."""
    return sum(1 for _ in read_lines(path, encoding))


def check_rereadable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file, and must be read twice; name a file")


def digest_lines(path: Path, encoding: str = "utf-8") -> str:
    """The same for the same lines, however they are stored."""
    check_rereadable(path)
    digest = hashlib.sha256()
    for line in read_lines(path, encoding):
        digest.update(f"{line}\n".encode())
    return digest.hexdigest()


def read_parallel(paths: Sequence[Path], encoding: str = "utf-8") -> Iterator[tuple[str, ...]]:
    """Yield the files' lines side by side. Unequal files fail before the first line."""
    # A pipe can be read only once, so its lines are held.
    held = {path: list(read_lines(path, encoding)) for path in paths if not path.is_file()}
    counts = [len(held[path]) if path in held else count_lines(path, encoding) for path in paths]
    check_equal_lengths(paths, counts)
    columns = [held[path] if path in held else read_lines(path, encoding) for path in paths]
    return zip(*columns, strict=True)


def check_equal_lengths(paths: Sequence[Path], counts: Sequence[int]) -> None:
    for path, count in zip(paths, counts, strict=True):
        if count != counts[0]:
            raise InputError(
                f"{paths[0]} has {counts[0]} lines but {path} has {count}; "
                "the files must match line for line"
            )


def format_suffix(path: Path) -> str:
    """The ending that names a file's format, in small letters: `.tsv` for `train.TSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_bytes(path: Path, most: int) -> bytes:
    """A whole plain or compressed file of at most so many bytes."""
    try:
        with open_binary(path) as stream:
            data = stream.read(most + 1)
    except READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}; check the path and the file") from None
    if len(data) > most:
        raise InputError(f"{path}: over {most // 10**6} MB; split the file")
    return data


def decode(data: bytes, name: str, encoding: str) -> str:
    """A whole file's text."""
    try:
        text = data.decode(encoding, "surrogateescape")
    except LookupError:
        raise _unknown(encoding) from None
    except UnicodeError:
        raise wrong_encoding(name, 1, encoding) from None
    if bad := _NOT_TEXT.search(text):
        raise wrong_encoding(name, text.count("\n", 0, bad.start()) + 1, encoding)
    return text


def is_text(text: str) -> bool:
    return _NOT_TEXT.search(text) is None


def _unknown(encoding: str) -> ConfigError:
    return ConfigError(f"{encoding!r} is not a text encoding; try utf-8, utf-16 or cp1252")


def wrong_encoding(name: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line}: this is not {encoding} text; save it as UTF-8, or name its "
        f"encoding with {option('encoding')} (such as cp1252 or utf-16)"
    )


def open_binary(path: Path | None) -> IO[bytes]:
    if path is None:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    opener = _OPENERS.get(path.suffix.lower())
    return opener(path) if opener else path.open("rb")


@cache
def _warn_of_old_line_ends(name: str) -> None:
    logging.getLogger("unabridged").warning(
        "warning: %s has CR but no LF, so it is read as one line; save it with LF or CRLF", name
    )


def _lines(stream: IO[str], name: str, encoding: str, strict: bool) -> Iterator[str]:
    number = 1
    with stream:
        try:
            while line := stream.readline(MAX_LINE_CHARACTERS + 2):
                if line.endswith("\n"):
                    line = line[:-1].removesuffix("\r")
                elif number == 1 and "\r" in line.rstrip():
                    _warn_of_old_line_ends(name)
                if strict and not is_text(line):
                    raise wrong_encoding(name, number, encoding)
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name}, line {number}: over {MAX_LINE_CHARACTERS:,} characters; "
                        "break it into shorter lines"
                    )
                yield line.removeprefix("\ufeff") if number == 1 else line
                number += 1
        except UnicodeError:
            raise wrong_encoding(name, number, encoding) from None
        except READ_ERRORS as error:
            raise InputError(
                f"{name}, line {number}: {error}; check that the file is whole"
            ) from None
