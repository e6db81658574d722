"""What DOCX and XLSX share: a zip archive of XML parts, and text in runs of one formatting."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import regex

from unabridged.errors import InputError
from unabridged.formats import markup
from unabridged.formats.inline import Piece
from unabridged.formats.markup import Tag
from unabridged.formats.xml_fragments import Fragments, serialise
from unabridged.text.xml import Element, Tree, local_name, parse_xml

MAX_MEMBERS = 10_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_XML_BYTES = 100_000_000
MAX_RATIO = 200

FORMAT_END = "\0"
"""The closing code of a pair that stands for formatting. Its opening code is the properties."""

_SMALL_BYTES = 2_000_000
_UNSEEN = {"lang", "noProof", "webHidden", "bCs", "iCs", "szCs", "kern"}
_NAMES = {"b": "bold", "i": "italic", "u": "underline", "rStyle": "style", "sz": "size"}
_EMPHASIS = regex.compile(r"bold|italic|underline|style|strike|vertAlign|highlight")
# Whole names only, as "Postcode", "Code of Conduct" and "Arial Unicode MS" are no code.
CODE = regex.compile(
    r"""(?xi) ^ (?:style\ )? (?:html|source|inline|program)? [\ _-]?
    (?: code (?:[\ _-]?(?:block|listing|snippet|sample|example|text|line|inline))?
      | verbatim | preformatted(?:[\ _-]?text)?
      | (?<=source.?)text | (?<=html.?)(?:keyboard|typewriter) )
    (?:[\ _-]?(?:char|zchn))? \d* $"""
)


class Archive:
    """An Office file that was checked for size before anything was unpacked."""

    def __init__(self, name: str, data: bytes, kind: str) -> None:
        self._name, self.data, self._kind = name, data, kind
        with self.readable():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
            members = self._zip.infolist()
            parts = [one for one in members if one.filename.endswith((".xml", ".rels"))]
            total = sum(one.file_size for one in members)
            if (
                len(members) > MAX_MEMBERS
                or total > min(MAX_UNPACKED_BYTES, max(_SMALL_BYTES, MAX_RATIO * len(data)))
                or sum(one.file_size for one in parts) > MAX_XML_BYTES
            ):
                raise InputError(
                    f"{name}: too large once unpacked; the limits are {MAX_MEMBERS:,} parts, "
                    f"{MAX_UNPACKED_BYTES // 10**6} MB, {MAX_XML_BYTES // 10**6} MB of XML and "
                    f"{MAX_RATIO} times the file's size"
                )
            for member in members:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile
                # The libraries that find the parts must meet no entities either.
                content = self._read(member)
                if member in parts and b"<!DOCTYPE" in content.replace(b"\0", b""):
                    parse_xml(content, f"{name}, {member.filename}")

    @contextmanager
    def readable(self) -> Iterator[None]:
        """Turn whatever a library raises on a damaged file into one message."""
        try:
            yield
        except (
            zipfile.BadZipFile,
            zlib.error,
            OSError,
            EOFError,
            RuntimeError,
            LookupError,
            ValueError,
            TypeError,
            AttributeError,
            SyntaxError,
        ):
            raise InputError(
                f"{self._name}: this is not a whole {self._kind} file; save it as one "
                "again, without a password"
            ) from None

    def tree(self, part: str) -> Tree:
        with self.readable():
            return parse_xml(self._zip.read(part), f"{self._name}, {part}")

    def with_parts(self, trees: Mapping[str, Tree]) -> bytes:
        if not trees:
            return self.data
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            for member in self._zip.infolist():
                content = self._read(member)
                if member.filename in trees:
                    content = serialise(trees[member.filename], content)
                new.writestr(
                    zipfile.ZipInfo(member.filename, member.date_time),
                    content,
                    member.compress_type,
                )
        return packed.getvalue()

    def _read(self, member: zipfile.ZipInfo) -> bytes:
        # Asking for the stated size keeps a member that lies about it from filling the memory.
        with self._zip.open(member) as stream:
            return stream.read(member.file_size + 1)


@dataclass(frozen=True)
class Formatting:
    """The formatting of a run."""

    features: frozenset[str]
    code: str

    @staticmethod
    def of(properties: Element | None, fragments: Fragments) -> "Formatting":
        if properties is None:
            return Formatting(frozenset(), "")
        features = set()
        for child in properties:
            name = local_name(child)
            values = [v for key, v in sorted(child.items()) if not key.endswith("}hint")]
            if name and name not in _UNSEEN and (values or name != "rFonts"):
                shown = dict.fromkeys(v for v in values if v not in ("1", "true"))
                off = "not " * (values in (["0"], ["false"], ["none"]))
                features.add(off + " ".join([_NAMES.get(name, name), *([] if off else shown)]))
        return Formatting(frozenset(features), fragments.whole(properties))

    @property
    def is_code(self) -> bool:
        return any(CODE.search(feature) for feature in self.features)

    @property
    def stands_out(self) -> bool:
        return self.is_code or any(_EMPHASIS.match(feature) for feature in self.features)


Run = tuple[Piece, Formatting | None]
"""A piece, with its formatting if it is text."""


def base_formatting(runs: Sequence[Run]) -> Formatting:
    """The formatting that needs no tag: of the unemphatic ones, that of the most text."""
    sizes: Counter[frozenset[str]] = Counter()
    formats: dict[frozenset[str], Formatting] = {}
    for piece, formatting in runs:
        if formatting and piece.text.strip():
            sizes[formatting.features] += len(piece.text)
            formats.setdefault(formatting.features, formatting)
    plain = Formatting(frozenset(), "")
    return min(
        formats.values(), key=lambda one: (one.stands_out, -sizes[one.features]), default=plain
    )


def with_formatting(runs: Sequence[Run], usual: Formatting) -> list[Piece]:
    """The pieces, with a pair around each stretch of words in another formatting."""
    pieces: list[Piece] = []
    current, last_word = usual, 0
    for piece, formatting in [*runs, (Piece("close"), None)]:
        worded = formatting if piece.text.strip() else None
        ends = piece.kind in ("open", "close") or (worded and worded.features != current.features)
        if ends and current is not usual:
            pieces.insert(last_word, Piece("close", "", FORMAT_END, "format"))
            current = usual
        if worded and worded.features != current.features:
            current = worded
            hint = ", ".join(sorted(worded.features - usual.features)) or "plain"
            pieces.append(Piece("open", "", worded.code, "format", hint))
        pieces.append(piece)
        last_word = len(pieces) if worded else last_word
    return pieces[:-1]


def serialise_runs(
    before: Sequence[Piece],
    text: str,
    tags: Sequence[Tag],
    after: Sequence[Piece],
    usual: Formatting,
    run: Callable[[str, str], str],
) -> str:
    """Tagged text between its frame. `run` serialises text with the code of its properties."""
    formats = [usual.code]
    for piece in before:
        if piece.name == "format":
            formats = [*formats, piece.code] if piece.kind == "open" else formats[:-1]
    codes = []
    for part in markup.parts(text):
        if isinstance(part, str):
            codes.append(run(formats[-1], part))
        elif (tag := tags[part.number - 1]).closing != FORMAT_END:
            codes.append(markup.code_of(part, tags))
        else:
            formats = [*formats, tag.opening] if part.kind == "open" else formats[:-1]
    frames = ["".join(one.code for one in side if one.name != "format") for side in (before, after)]
    return frames[0] + "".join(codes) + frames[1]
