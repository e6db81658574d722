"""The routes for what reviewers have taught the server: corrections and glossary terms."""

import io
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import Path, Response
from pydantic import BaseModel, Field

from unabridged.serve.http.downloads import File
from unabridged.serve.http.errors import NotFound
from unabridged.serve.http.schemas import Text
from unabridged.serve.review.routes import LARGEST_INTEGER, guarded_router
from unabridged.serve.service import Served
from unabridged.serve.store.records import Correction, LanguagePair
from unabridged.text.tmx import write_tmx

router = guarded_router()


class NewTerm(BaseModel):
    source: str
    target: str
    original: Text
    translation: Text = Field("", description="Without one, the term is kept as it is.")


@router.get("/documents/{document}/tmx", response_class=Response)
def download_corrections(document: str, service: Served) -> Response:
    """The corrections that were made in a document, as TMX."""
    summary, _ = service.store.read(document, LARGEST_INTEGER)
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
    service.store.corrections.forget(LanguagePair(source, target))
    service.worker.wake()


@router.post("/terms", status_code=204)
def add_term(term: NewTerm, service: Served) -> None:
    """Add to a language pair's glossary. Untouched segments with the term are translated again."""
    pair = service.served.pair(term.source, term.target)
    service.store.terms.add(pair, term.original, term.translation)
    service.worker.wake()


@router.delete("/terms/{term}", status_code=204)
def delete_term(term: Annotated[int, Path(ge=0, le=LARGEST_INTEGER)], service: Served) -> None:
    """Take a term out of the glossary."""
    service.store.terms.delete(term)
    service.worker.wake()


def _tmx(stem: str, pair: LanguagePair, corrections: Iterable[Correction]) -> Response:
    stream = io.StringIO()
    write_tmx(stream, ((one.original, one.translation) for one in corrections), *pair.languages)
    return File(f"{stem}.tmx", "application/x-tmx+xml", stream.getvalue().encode()).response()
