"""Starting a document: from a file to translate, or from a source and a translation of it."""

from collections.abc import Sequence

from unabridged.evaluation.check.documents import check_documents
from unabridged.formats import Document, Segment
from unabridged.formats.opening import format_of
from unabridged.records import CheckResult
from unabridged.serve.http.errors import Busy, Refusal
from unabridged.serve.http.schemas import ReviewRequest
from unabridged.serve.http.uploads import MOST_SEGMENTS, Upload, check_length, read_file, receive
from unabridged.serve.review.aligned import align_by_key, align_prose
from unabridged.serve.service import Service
from unabridged.serve.store.records import Findings, LeftOut, Summary
from unabridged.translate.inputs import Progress

_MOST_BACKLOG = 2 * MOST_SEGMENTS


def add(service: Service, asked: ReviewRequest, progress: Progress) -> Summary:
    upload, document = receive(asked, service.served, service.limits)
    if not document.segments:
        raise Refusal(f"{upload.name} holds no text to translate")
    if service.store.backlog.untranslated() + len(document.segments) > _MOST_BACKLOG:
        raise Busy
    if asked.translation is None:
        return _store(service, upload, document.segments, _left_out(document))
    name, content = read_file(asked.translation, service.limits, [])
    settings = upload.settings | {"encoding": asked.translation_encoding or None}
    translated = Upload(name, content, upload.pair, settings)
    return _add_translation(service, upload, document, translated, progress)


def _add_translation(
    service: Service, upload: Upload, source: Document, translated: Upload, progress: Progress
) -> Summary:
    source_form, form = format_of(upload.name), format_of(translated.name)
    assert source_form and form
    if form.tabular or form.kind == "bilingual":
        raise Refusal(f"{translated.name} can hold both languages; upload it alone, with both")
    if (form.kind == "keyed" or source_form.kind == "keyed") and form.name != source_form.name:
        raise Refusal(f"{upload.name} and {translated.name} are not catalogues of one format")
    translation, left_out = translated.open(translated=True), _left_out(source)
    if form.kind == "keyed":
        keys = {segment.key for segment in source.segments}
        reason = "the source has no such key, so the download lacks it"
        strays = (one for one in translation.segments if one.key not in keys)
        left_out += [LeftOut(key=one.key, text=one.plain(), reason=reason) for one in strays]
        renamed = upload._replace(name=translated.name)
        return _store(service, renamed, align_by_key(source, translation), left_out)
    for document in (source, translation):
        size = sum(len(segment.source) for segment in document.segments)
        check_length(size, service.limits.file_characters)
    if (estimator := service.estimator.of(upload.pair)) is None:
        reason = service.estimator.failure or "start serve without --no-estimate"
        raise Refusal(f"Aligning a translation needs the estimator: {reason}")

    def check(sources: list[str], targets: list[str]) -> CheckResult:
        languages = upload.pair._asdict()
        return check_documents(
            sources, targets, **languages, sentences=True, estimator=estimator, progress=progress
        )

    segments, findings, layout = align_prose(source, translation, upload.pair, form, check)
    stored = translated._replace(settings=translated.settings | {"layout": layout})
    return _store(service, stored, segments, left_out, findings)


def _left_out(document: Document) -> list[LeftOut]:
    return [LeftOut(**passage._asdict()) for passage in document.left_out]


def _store(
    service: Service,
    upload: Upload,
    segments: Sequence[Segment],
    left_out: Sequence[LeftOut],
    findings: dict[int, Findings] | None = None,
) -> Summary:
    name, content, pair, settings = upload
    summary = service.store.add(name, pair, settings, content, segments, left_out, findings or {})
    service.worker.attend(summary.id)
    return summary
