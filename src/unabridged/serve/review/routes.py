"""The routes behind the review page. All of them read or change stored work."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from unabridged.formats import translate_segments
from unabridged.formats.opening import format_of
from unabridged.formats.table.columns import NoColumns
from unabridged.serve.http.errors import Refusal
from unabridged.serve.http.schemas import (
    Error,
    ReviewRequest,
    Text,
    Uploaded,
    documented,
    parse,
    read_fields,
)
from unabridged.serve.http.uploads import MOST_SEGMENTS, check_length, receive
from unabridged.serve.review import adding, files
from unabridged.serve.review.completion import complete
from unabridged.serve.review.findings import Status, findings_of_edit
from unabridged.serve.service import Served, WhileWanted
from unabridged.serve.store.edits import Edit, FlagEdit, Saved, TextEdit, trimmed
from unabridged.serve.store.records import Entry, LeftOut, Memory, Summary, Term
from unabridged.text.flags import MEANINGS

_ALTERNATIVES = 5
_MOST_EDITS = 200
LARGEST_INTEGER = 2**62

Number = Annotated[int, Path(ge=0, le=MOST_SEGMENTS, description="Counted from 0.")]


class Overview(BaseModel):
    documents: list[Summary]
    memories: list[Memory]
    terms: list[Term]


class Changes(BaseModel):
    document: Summary
    entries: list[Entry]
    notice: str | None = Field(description="Why some of the work on it has stopped.")
    estimator: Status
    flags: dict[str, str] = Field(description="What each flag means.")
    left_out: list[LeftOut] | None = Field(description="Null with `since`.")


class Conflict(Refusal):
    status = 409

    def __init__(self, current: Entry) -> None:
        super().__init__(f"Segment {current.number + 1} was changed elsewhere after you read it")
        self.current = current


class Conflicting(Error):
    current: Entry


class Begun(BaseModel):
    prefix: Text


async def _admit(request: Request, service: Served) -> None:
    service.access.admit_to_store(request.headers)


def guarded_router() -> APIRouter:
    bearer = HTTPBearer(scheme_name="key", auto_error=False)
    return APIRouter(
        prefix="/api", tags=["Review"], dependencies=[Depends(bearer), Depends(_admit)]
    )


router = guarded_router()


@router.get("/documents")
def overview(service: Served) -> Overview:
    """Every document, how many corrections each language pair has, and the glossaries."""
    store = service.store
    return Overview(
        documents=store.summaries(), memories=store.corrections.memories(), terms=store.terms.all()
    )


@router.post(
    "/documents", status_code=201, openapi_extra=documented(ReviewRequest, "multipart/form-data")
)
async def add_document(request: Request, service: Served, progress: WhileWanted) -> Summary:
    """Store a file, and begin to translate it. With its `translation`, align and check that."""
    asked = parse(ReviewRequest, await read_fields(request, service.limits.body_bytes))
    return await run_in_threadpool(adding.add, service, asked, progress)


@router.post("/columns", openapi_extra=documented(Uploaded, "multipart/form-data"))
async def list_columns(request: Request, service: Served) -> list[files.Column]:
    """A table's columns, with their first cells. Empty if there is no choice to make."""
    asked = parse(Uploaded, await read_fields(request, service.limits.body_bytes))
    # A workbook opens whole unless a column is named, so name one that it cannot have.
    if (form := format_of(getattr(asked.file, "filename", ""))) and form.tabular and form.binary:
        asked.column = ["\0"]
    try:
        await run_in_threadpool(receive, asked, service.served, service.limits)
    except NoColumns as error:
        # Sheets with the same headings are chosen together.
        found = [column for table in error.tables for column in files.preview(table)]
        return list({(one.letter, one.heading): one for one in found}.values())
    return []


@router.get("/documents/{document}")
def read_document(
    document: str, service: Served, since: Annotated[int, Query(ge=-1, le=LARGEST_INTEGER)] = -1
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
        left_out=service.store.left_out(document) if since < 0 else None,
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
    segment = service.store.entry(document, number)[1].segment
    if edit.accept and (problem := segment.problem(trimmed(segment, edit.text))):
        raise Refusal(f"This cannot be accepted: {problem}")
    [saved] = save_segments(document, [TextEdit(number=number, **dict(edit))], service)
    if saved.conflict:
        raise Conflict(saved.entry)
    return saved.entry


@router.put("/documents/{document}/segments")
def save_segments(document: str, edits: list[TextEdit | FlagEdit], service: Served) -> list[Saved]:
    """Save several edits, or dismiss flags. A text that cannot be accepted is kept as a draft."""
    texts = [edit for edit in edits if isinstance(edit, TextEdit)]
    check_length(len(edits), _MOST_EDITS)
    check_length(max((len(edit.text) for edit in texts), default=0), service.limits.char_limit)
    saved = service.store.edits.save(document, edits, findings_of_edit)
    service.metrics.corrections.inc(sum(edit.accept for edit in texts))
    service.worker.attend(document)
    return saved


@router.post("/documents/{document}/segments/{number}/complete")
def complete_segment(
    document: str, number: Number, begun: Begun, service: Served, progress: WhileWanted
) -> dict[str, str]:
    """The `completion` that should follow a typed prefix."""
    pair, entry = service.store.entry(document, number)
    check_length(max(len(begun.prefix), len(entry.segment.source)), service.limits.char_limit)
    with service.models.use(pair) as translator:
        rest = complete(translator, entry.segment, begun.prefix, service.search, progress)
    return {"completion": rest}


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
    return files.render(service.store, document).response()
