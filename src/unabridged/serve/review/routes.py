"""The routes behind the review page. All of them read or change stored work."""

import io
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from unabridged.formats import Document, Target, translate_segments
from unabridged.serve.http.downloads import File
from unabridged.serve.http.errors import Busy, NotFound, Refusal
from unabridged.serve.http.schemas import Error, Text, Uploaded, documented, parse, read_fields
from unabridged.serve.http.uploads import MOST_SEGMENTS, Upload, check_length, receive
from unabridged.serve.review.completion import complete
from unabridged.serve.review.findings import Status, findings_of_edit
from unabridged.serve.service import Served, Service
from unabridged.serve.store.records import Correction, Entry, LanguagePair, Memory, Summary
from unabridged.text.flags import MEANINGS
from unabridged.translate.adapt.tmx import write_tmx

_ALTERNATIVES = 5
_MOST_BACKLOG = 2 * MOST_SEGMENTS
_LARGEST_INTEGER = 2**62

Number = Annotated[int, Path(ge=0, le=MOST_SEGMENTS, description="Counted from 0.")]


class Overview(BaseModel):
    documents: list[Summary]
    memories: list[Memory]


class Changes(BaseModel):
    document: Summary
    entries: list[Entry]
    notice: str | None = Field(description="Why some of the work on it has stopped.")
    estimator: Status
    flags: dict[str, str] = Field(description="What each flag means.")


class Edit(BaseModel):
    text: Text
    version: int = Field(description="That of the entry from which the edit began.")
    accept: bool = Field(False, description="Without this it is a draft, and teaches nothing.")


class Conflicting(Error):
    current: Entry


class Begun(BaseModel):
    prefix: Text


async def _admit(request: Request, service: Served) -> None:
    service.access.admit_to_store(request.headers)


router = APIRouter(
    prefix="/api",
    tags=["Review"],
    dependencies=[Depends(HTTPBearer(scheme_name="key", auto_error=False)), Depends(_admit)],
)


@router.get("/documents")
def overview(service: Served) -> Overview:
    """Every document, and how many corrections each language pair has."""
    store = service.store
    return Overview(documents=store.summaries(), memories=store.corrections.memories())


@router.post(
    "/documents", status_code=201, openapi_extra=documented(Uploaded, "multipart/form-data")
)
async def add_document(request: Request, service: Served) -> Summary:
    """Store a file, and begin to translate it."""
    asked = parse(Uploaded, await read_fields(request, service.limits.body_bytes))
    return await run_in_threadpool(_add, service, asked)


@router.get("/documents/{document}")
def read_document(
    document: str, service: Served, since: Annotated[int, Query(ge=-1, le=_LARGEST_INTEGER)] = -1
) -> Changes:
    """A document with its segments; with `since`, only those that have changed."""
    summary, entries = service.store.read(document, since)
    service.worker.attend(document)
    notice, estimator = service.estimator.failure, service.estimator
    if estimator.status == "off":
        summary.unjudged = 0
    if reason := service.worker.stalled.get(document):
        notice = f"Translating has stopped: {reason}. Retranslate tries again."
        summary.due, summary.learning = 0, False
    return Changes(
        document=summary,
        entries=entries,
        notice=notice,
        estimator=estimator.status,
        flags=MEANINGS,
    )


@router.delete("/documents/{document}", status_code=204)
def delete_document(document: str, service: Served) -> None:
    """Delete a document. Its corrections stay."""
    service.store.delete(document)


@router.post("/documents/{document}/retranslate", status_code=204)
def retranslate(document: str, service: Served) -> None:
    """Translate again every segment that no person has touched."""
    service.worker.retranslate(document)


@router.put("/documents/{document}/segments/{number}", responses={409: {"model": Conflicting}})
def save_segment(document: str, number: Number, edit: Edit, service: Served) -> Entry:
    """Save a draft, or accept a translation. It is on the disk before the answer is sent."""
    check_length(len(edit.text), service.limits.char_limit)
    _, entry = service.store.entry(document, number)
    if edit.accept and (problem := entry.segment.problem(edit.text)):
        raise Refusal(f"This cannot be accepted: {problem}")
    findings = findings_of_edit(entry, edit.text, edit.accept)
    saved = service.store.save(document, number, edit.version, edit.text, edit.accept, findings)
    service.metrics.corrections.inc(edit.accept)
    service.worker.attend(document)
    return saved


@router.post("/documents/{document}/segments/{number}/complete")
def complete_segment(
    document: str, number: Number, begun: Begun, service: Served
) -> dict[str, str]:
    """The `completion` that should follow a typed prefix."""
    pair, entry = service.store.entry(document, number)
    check_length(max(len(begun.prefix), len(entry.segment.source)), service.limits.char_limit)
    with service.models.use(pair) as translator:
        return {"completion": complete(translator, entry.segment, begun.prefix, service.search)}


@router.post("/documents/{document}/segments/{number}/alternatives")
def list_alternatives(document: str, number: Number, service: Served) -> dict[str, list[str]]:
    """The model's best translations of a segment, as `alternatives`."""
    pair, entry = service.store.entry(document, number)
    check_length(len(entry.segment.source), service.limits.char_limit)
    with service.models.use(pair) as translator:
        [found] = translate_segments(translator, [entry.segment], service.listing(_ALTERNATIVES))
    return {"alternatives": list(dict.fromkeys(one.text for one in (found, *found.alternatives)))}


@router.get("/documents/{document}/file", response_class=Response)
def download_document(document: str, service: Served) -> Response:
    """The file in its own format, with every segment as it now stands."""
    summary, entries = service.store.read(document)
    settings, content = service.store.file(document)
    opened = Upload(summary.name, content, summary.pair, settings).open()
    rendered = opened.render(_targets(opened, entries))
    return File(opened.output_name, opened.media_type, rendered).response()


@router.get("/documents/{document}/tmx", response_class=Response)
def download_corrections(document: str, service: Served) -> Response:
    """The corrections that were made in a document, as TMX."""
    summary, _ = service.store.read(document, _LARGEST_INTEGER)
    own = [one for one in service.store.corrections.after(summary.pair) if one.document == document]
    own.sort(key=lambda one: one.number or 0)
    return _tmx(PurePosixPath(summary.name).stem, summary.pair, own)


@router.get("/memories/{source}/{target}/tmx", response_class=Response)
def download_memory(source: str, target: str, service: Served) -> Response:
    """All the corrections of a language pair, as TMX."""
    pair = LanguagePair(source, target)
    if not (corrections := service.store.corrections.after(pair)):
        raise NotFound("There are no corrections for this language pair")
    return _tmx(f"{source}-{target}", pair, corrections)


@router.delete("/memories/{source}/{target}", status_code=204)
def forget(source: str, target: str, service: Served) -> None:
    """Delete a language pair's corrections, and all that the model learned from them."""
    service.models.forget(LanguagePair(source, target))


def _add(service: Service, asked: Uploaded) -> Summary:
    upload, document = receive(asked, service.served, service.limits)
    if not document.segments:
        raise Refusal(f"{upload.name} holds no text to translate")
    if service.store.backlog() + len(document.segments) > _MOST_BACKLOG:
        raise Busy
    summary = service.store.add(
        upload.name, upload.pair, upload.settings, upload.content, document.segments
    )
    service.worker.attend(summary.id)
    return summary


def _targets(opened: Document, entries: list[Entry]) -> list[Target | None]:
    """A later release may cut the file differently, so segments are matched by what they say."""
    stored: dict[tuple[str, str], deque[Entry]] = defaultdict(deque)
    for entry in entries:
        stored[entry.segment.key, entry.segment.source].append(entry)
    own = (stored[segment.key, segment.source] for segment in opened.segments)
    targets = [_target(alike.popleft()) if alike else None for alike in own]
    if lost := [entry for left in stored.values() for entry in left if _target(entry)]:
        raise Refusal(
            f"This release reads the file differently, and has no place for segment "
            f"{lost[0].number + 1}; upload it again, and the memory will supply what you accepted"
        )
    return targets


def _target(entry: Entry) -> Target | None:
    as_it_came = entry.version == 0 and entry.segment.translation is not None
    if as_it_came or entry.state == "waiting":
        return None
    if problem := entry.segment.problem(entry.text):
        raise Refusal(f"Segment {entry.number + 1} cannot be written: {problem}")
    if entry.state == "accepted":
        return Target(entry.text, reviewed=True)
    return Target(entry.text, flags=entry.findings.flags)


def _tmx(stem: str, pair: LanguagePair, corrections: Iterable[Correction]) -> Response:
    stream = io.StringIO()
    write_tmx(stream, ((one.original, one.translation) for one in corrections), *pair.languages)
    return File(f"{stem}.tmx", "application/x-tmx+xml", stream.getvalue().encode()).response()
