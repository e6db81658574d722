"""The routes of the LibreTranslate API."""

from collections.abc import Sequence
from typing import Any, TypeVar

import regex
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from unabridged.formats import SUFFIXES, Document, Target, translate_html
from unabridged.formats.opening import FORMATS
from unabridged.formats.translating import translate_document
from unabridged.serve.detection import Detection, detect
from unabridged.serve.http.downloads import File
from unabridged.serve.http.errors import Refusal
from unabridged.serve.http.schemas import (
    DetectRequest,
    FileRequest,
    Keyed,
    ServedLanguage,
    SuggestRequest,
    Translated,
    TranslatedFile,
    TranslateRequest,
    documented,
    parse,
    read_fields,
)
from unabridged.serve.http.uploads import check_length, receive
from unabridged.serve.pairs import language_name
from unabridged.serve.service import Served, Service, WhileWanted
from unabridged.serve.store.records import LanguagePair, LeftOut
from unabridged.translate.inputs import Progress
from unabridged.translate.result import Translation

_MARKUP = regex.compile(r"<[^<>]*+>")
_FRONTEND_TIMEOUT_MS = 500

Asked = TypeVar("Asked", bound=Keyed)

router = APIRouter(tags=["LibreTranslate"])


@router.post(
    "/translate", openapi_extra=documented(TranslateRequest), response_model_exclude_unset=True
)
async def translate(request: Request, service: Served, progress: WhileWanted) -> Translated:
    """Translate a text, or a list of them."""
    asked, trusted = await _read(TranslateRequest, request, service)
    if asked.format.lower() not in ("text", "html"):
        raise Refusal(f"{asked.format[:40]} format is not supported")
    texts = _texts(asked.q, service)
    with service.queued(sum(map(len, texts)) * (1 + asked.alternatives)):
        columns = await run_in_threadpool(_translate, service, asked, texts, trusted, progress)
    if isinstance(asked.q, str):
        return Translated(**{name: column[0] for name, column in columns.items()})
    return Translated(**columns)


@router.post("/detect", openapi_extra=documented(DetectRequest))
async def detect_language(request: Request, service: Served) -> list[Detection]:
    """Name the language of a text."""
    asked, _ = await _read(DetectRequest, request, service)
    text, served = " ".join(_texts(asked.q, service)), service.served
    return [await run_in_threadpool(detect, text, served.sources(), served.targets)]


@router.api_route("/languages", methods=["POST"], include_in_schema=False)
@router.get("/languages")
async def languages(service: Served) -> list[ServedLanguage]:
    """The languages, each with those into which it can be translated."""
    return [
        ServedLanguage(code=code, name=language_name(code), targets=targets)
        for code, targets in service.served.targets.items()
    ]


@router.post("/translate_file", openapi_extra=documented(FileRequest, "multipart/form-data"))
async def translate_file(
    request: Request, service: Served, progress: WhileWanted
) -> TranslatedFile:
    """Translate a file. The answer says where to fetch it, for half an hour."""
    asked, trusted = await _read(FileRequest, request, service)
    limits = service.limits
    upload, document = await run_in_threadpool(
        receive, asked, service.served, limits, limits.file_characters
    )
    file, flagged = await run_in_threadpool(
        _translate_file, service, upload.pair, document, trusted, progress
    )
    address = request.url_for("download_file", name=service.downloads.put(file))
    left_out = [LeftOut(**one._asdict()) for one in document.left_out]
    return TranslatedFile(translatedFileUrl=str(address), flagged=flagged, left_out=left_out)


@router.get("/download_file/{name}", response_class=Response)
async def download_file(name: str, service: Served) -> Response:
    """Fetch a translated file."""
    return service.downloads.get(name).response()


@router.post("/suggest", openapi_extra=documented(SuggestRequest))
async def suggest(request: Request, service: Served) -> dict[str, bool]:
    """Store a correction, from which the server learns."""
    asked, _ = await _read(SuggestRequest, request, service)
    service.access.admit_to_store(request.headers, asked.api_key)
    check_length(max(len(asked.q), len(asked.s)), service.limits.char_limit)
    if not (asked.q.strip() and asked.s.strip()):
        raise Refusal(f"Invalid request: missing {'s' if asked.q.strip() else 'q'} parameter")
    await run_in_threadpool(_suggest, service, asked)
    service.metrics.corrections.inc()
    return {"success": True}


@router.get("/frontend/settings")
async def frontend_settings(service: Served) -> dict[str, Any]:
    """What a page needs to know before it translates."""
    source, target = ({"code": one, "name": language_name(one)} for one in service.served.first)
    return {
        "charLimit": service.limits.char_limit,
        "fileLimit": service.limits.file_bytes,
        "frontendTimeout": _FRONTEND_TIMEOUT_MS,
        "apiKeys": bool(service.access.keys),
        "keyRequired": bool(service.access.keys),
        "suggestions": True,
        "filesTranslation": True,
        "supportedFilesFormat": SUFFIXES,
        "tableFormats": [suffix for suffix, form in FORMATS.items() if form.tabular],
        "binaryFormats": [suffix for suffix, form in FORMATS.items() if form.binary],
        "language": {"source": source, "target": target},
    }


async def _read(kind: type[Asked], request: Request, service: Service) -> tuple[Asked, bool]:
    """The request, and whether its sender may have the benefit of stored corrections."""
    fields = await read_fields(request, service.limits.body_bytes)
    key = fields.get("api_key")
    trusted = service.access.admit(request.headers, None if key is None else str(key))
    return parse(kind, fields), trusted


def _texts(q: str | list[str], service: Service) -> list[str]:
    texts = [q] if isinstance(q, str) else q
    check_length(len(texts), service.limits.batch_limit)
    check_length(sum(map(len, texts)), service.limits.char_limit)
    return texts


def _translate(
    service: Service, asked: TranslateRequest, texts: list[str], trusted: bool, progress: Progress
) -> dict[str, Any]:
    """The fields of the answer, each with an item for each text."""
    served, html = service.served, asked.format.lower() == "html"
    target = served.code(asked.target)
    columns: dict[str, Any] = {}
    if asked.source.strip().lower() == "auto":
        detected = [_detect(service, _words(text, html), target) for text in texts]
        columns["detectedLanguage"], sources = detected, [one.language for one in detected]
    else:
        sources = [served.code(asked.source)] * len(texts)
    foreign = [source for source in dict.fromkeys(sources) if source != target]
    # A stray text in a language that is not served is flagged, and fails no others.
    lenient = "detectedLanguage" in columns and len(texts) > 1
    strays = {one for one in foreign if lenient and one not in served.sources(target)}
    pairs = [served.pair(source, target) for source in foreign if source not in strays]
    found = [
        Translation(text, flags=("untranslated",) * (source in strays))
        for text, source in zip(texts, sources, strict=True)
    ]
    estimates: list[dict[str, Any] | None] = [None] * len(texts)
    for pair in pairs:
        places = [place for place, source in enumerate(sources) if source == pair.source]
        own, search = [texts[place] for place in places], service.listing(asked.alternatives)
        with service.models.use(pair, trusted) as translator:
            if html:
                done = translate_html(translator, own, search, progress)
            else:
                done = translator.translate(own, progress=progress, **search.given())
        estimated = (
            _estimates(service, pair, own, done, html) if asked.estimate else [None] * len(own)
        )
        for place, translation, estimate in zip(places, done, estimated, strict=True):
            found[place], estimates[place] = translation, estimate
    columns["translatedText"] = [one.text for one in found]
    columns["flags"] = [
        list(dict.fromkeys([*one.flags, *(estimate["flags"] if estimate else [])]))
        for one, estimate in zip(found, estimates, strict=True)
    ]
    if asked.alternatives:
        columns["alternatives"] = [_others(one) for one in found]
    if asked.estimate:
        columns["estimate"] = estimates
    service.metrics.translated(texts, columns["flags"])
    return columns


def _detect(service: Service, text: str, target: str) -> Detection:
    served = service.served
    return detect(text, served.sources(target) or served.sources(), served.targets)


def _words(text: str, html: bool) -> str:
    """Tags become spaces, so that a span of the result is the same span of the HTML."""
    return str(_MARKUP.sub(lambda tag: " " * len(tag[0]), text)) if html else text


def _estimates(
    service: Service,
    pair: LanguagePair,
    texts: Sequence[str],
    done: Sequence[Translation],
    html: bool,
) -> Sequence[dict[str, Any] | None]:
    sources = [_words(text, html) for text in texts]
    estimates = service.estimator.estimate(pair, sources, [_words(one.text, html) for one in done])
    return [estimate.as_dict() if estimate else None for estimate in estimates]


def _others(translation: Translation) -> list[str]:
    texts = dict.fromkeys(one.text for one in (translation, *translation.alternatives))
    return list(texts)[1:]


def _suggest(service: Service, asked: SuggestRequest) -> None:
    source, target = asked.source, service.served.code(asked.target)
    if source.strip().lower() == "auto":
        source = _detect(service, asked.q, target).language
    service.store.corrections.add(service.served.pair(source, target), asked.q, asked.s)


def _translate_file(
    service: Service, pair: LanguagePair, document: Document, trusted: bool, progress: Progress
) -> tuple[File, int]:
    segments = document.segments
    wanted = {place: one for place, one in enumerate(segments) if one.translation is None}
    with service.models.use(pair, trusted) as translator:
        found = translate_document(translator, wanted, service.search, progress)
    targets = {place: Target(one.text, flags=one.flags) for place, one in found.items()}
    content = document.render([targets.get(place) for place in range(len(segments))])
    file = File(document.output_name, document.media_type, content)
    return file, sum(bool(one.flags) for one in found.values())
