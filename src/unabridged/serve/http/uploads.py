"""An uploaded file, opened as a document."""

from pathlib import PurePath
from typing import Any, NamedTuple

from starlette.datastructures import UploadFile

from unabridged.errors import OPTION_STYLE
from unabridged.formats import Document, FileOptions, open_document
from unabridged.formats.opening import format_of
from unabridged.formats.unsupported import UNSUPPORTED
from unabridged.serve.detection import detect
from unabridged.serve.http.counting import over_limit
from unabridged.serve.http.downloads import file_name
from unabridged.serve.http.errors import Refusal, TooLarge
from unabridged.serve.http.schemas import Uploaded
from unabridged.serve.options import Limits
from unabridged.serve.pairs import ServedPairs
from unabridged.serve.store.records import LanguagePair

MOST_SEGMENTS = 50_000
_SAMPLE_SEGMENTS = 100
_BYTES_PER_CHARACTER = 4


class Upload(NamedTuple):
    name: str
    content: bytes
    pair: LanguagePair
    settings: dict[str, Any]

    def open(self, translated: bool = False) -> Document:
        """With `translated`, the file is in the target language."""
        source, target = self.pair.languages
        given = dict(self.settings)
        encoding, _ = given.pop("encoding", None), given.pop("layout", None)
        languages = target if translated else source, target
        style = OPTION_STYLE.set("the {} field")
        try:
            options = FileOptions(**given)
            return open_document(self.name, self.content, *languages, options, encoding)
        finally:
            OPTION_STYLE.reset(style)


def receive(
    request: Uploaded, served: ServedPairs, limits: Limits, most_characters: int | None = None
) -> tuple[Upload, Document]:
    columns = [*filter(None, map(str.strip, [*request.columns.split(","), *request.column]))]
    name, content = read_file(request.file, limits, columns, most_characters)
    settings = {"columns": columns, "encoding": request.encoding or None}
    source, target = request.source, served.code(request.target)
    if source.strip().lower() == "auto":
        sources = served.sources(target) or served.sources()
        segments = Upload(name, content, LanguagePair(sources[0], target), settings).open().segments
        sample = " ".join(segment.plain() for segment in segments[:_SAMPLE_SEGMENTS])
        source = detect(sample, sources, served.targets).language
    upload = Upload(name, content, served.pair(source, target), settings)
    document = upload.open()
    if len(document.segments) > MOST_SEGMENTS:
        raise _too_many("segments")
    if most_characters:
        wanted = (one.source for one in document.segments if one.translation is None)
        check_length(sum(map(len, wanted)), most_characters)
    return upload, document


def read_file(
    file: object, limits: Limits, columns: list[str], most_characters: int | None = None
) -> tuple[str, bytes]:
    """Its name and content, after the checks that need no parsing."""
    if not isinstance(file, UploadFile):
        raise Refusal("Invalid request: missing file parameter")
    with file.file as stream:
        name, content = file_name(file.filename), stream.read()
    if not name or not content:
        raise Refusal("Invalid request: empty file")
    if len(content) > limits.file_bytes:
        raise TooLarge(f"Invalid request: the file exceeds the limit ({limits.file_limit:g} MB)")
    if (form := format_of(name)) is None:
        known = UNSUPPORTED.get(PurePath(name).suffix.lower())
        advice = ": this is {}; {}".format(*known) if known else ""
        raise Refusal(f"Invalid request: file format not supported{advice}")
    if unit := over_limit(form, content, columns, MOST_SEGMENTS):
        raise _too_many(unit)
    if most_characters and form.lines and not form.tabular:
        check_length(len(content) // _BYTES_PER_CHARACTER, most_characters)
    return name, content


def check_length(characters: int, limit: int) -> None:
    if characters > limit:
        raise TooLarge(f"Invalid request: request ({characters}) exceeds text limit ({limit})")


def _too_many(unit: str) -> TooLarge:
    return TooLarge(f"Invalid request: the file has over {MOST_SEGMENTS:,} {unit}; split it")
