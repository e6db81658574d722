"""An uploaded file, opened as a document."""

import re
from typing import Any, NamedTuple

from starlette.datastructures import UploadFile

from unabridged.errors import InputError
from unabridged.formats import SUFFIXES, Document, FileOptions, open_document
from unabridged.serve.detection import detect
from unabridged.serve.http.downloads import file_name
from unabridged.serve.http.errors import Refusal, TooLarge
from unabridged.serve.http.schemas import Uploaded
from unabridged.serve.options import Limits
from unabridged.serve.pairs import ServedPairs
from unabridged.serve.store.records import LanguagePair

MOST_SEGMENTS = 50_000
_SAMPLE_SEGMENTS = 100
_FLAG = re.compile(r"--(columns|encoding)\b")


class Upload(NamedTuple):
    name: str
    content: bytes
    pair: LanguagePair
    settings: dict[str, Any]

    def open(self) -> Document:
        options = FileOptions(columns=self.settings.get("columns", ()))
        # UTF-8 is the form's default, and so gives way to what the file declares.
        given = self.settings.get("encoding")
        encoding = None if given == "utf-8" else given
        try:
            return open_document(self.name, self.content, *self.pair.languages, options, encoding)
        except InputError as error:
            raise InputError(_FLAG.sub(r"the \1 field", str(error))) from None


def receive(request: Uploaded, served: ServedPairs, limits: Limits) -> tuple[Upload, Document]:
    if not isinstance(request.file, UploadFile):
        raise Refusal("Invalid request: missing file parameter")
    with request.file.file as stream:
        name, content = file_name(request.file.filename), stream.read()
    if not name or not content:
        raise Refusal("Invalid request: empty file")
    if len(content) > limits.file_bytes:
        raise TooLarge(f"Invalid request: the file exceeds the limit ({limits.file_limit:g} MB)")
    if not name.lower().endswith(SUFFIXES):
        raise Refusal("Invalid request: file format not supported")
    columns = [column.strip() for column in request.columns.split(",") if column.strip()]
    settings = {"columns": columns, "encoding": request.encoding}
    source, target = request.source, served.code(request.target)
    if source.strip().lower() == "auto":
        sources = served.sources(target) or served.sources()
        segments = Upload(name, content, LanguagePair(sources[0], target), settings).open().segments
        sample = " ".join(segment.plain() for segment in segments[:_SAMPLE_SEGMENTS])
        source = detect(sample, sources, served.targets).language
    upload = Upload(name, content, served.pair(source, target), settings)
    document = upload.open()
    if (count := len(document.segments)) > MOST_SEGMENTS:
        raise TooLarge(
            f"Invalid request: the file has {count:,} segments, over the limit ({MOST_SEGMENTS:,})"
        )
    return upload, document


def check_length(characters: int, limit: int) -> None:
    if characters > limit:
        raise TooLarge(f"Invalid request: request ({characters}) exceeds text limit ({limit})")
