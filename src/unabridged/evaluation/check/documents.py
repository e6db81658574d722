"""`check_documents`: what the `check` command does, for programs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError
from unabridged.evaluation.check import faults, reports
from unabridged.evaluation.check.comparing import compare
from unabridged.evaluation.check.folders import pair_files
from unabridged.evaluation.check.options import CheckOptions
from unabridged.evaluation.check.reading import File, Reader, Text, TextPair
from unabridged.formats.document import UnsupportedFormat
from unabridged.formats.merge.record import blocks
from unabridged.formats.opening import MAX_FILE_BYTES
from unabridged.formats.options import FileOptions
from unabridged.records import CheckResult
from unabridged.text.languages import Language
from unabridged.text.output import check_apart
from unabridged.translate.adapt.glossary import Glossary
from unabridged.translate.adapt.glossary_file import read_glossary
from unabridged.translate.inputs import Progress, checked_text, no_progress

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator

Given: TypeAlias = str | Path | File | Iterable[str]
"""A path, a `File` in memory, a list of lines, or a string that holds a line break."""
Unread = list[tuple[str, str]]


def check_documents(
    original: Given,
    translation: Given | None = None,
    *,
    source: str,
    target: str,
    estimator: "Estimator | None" = None,
    progress: Progress = no_progress,
    **options: Any,
) -> CheckResult:
    """Find what a translation leaves out, adds or changes. `options` are the flags of `check`.

    Give two files, two folders or one bilingual file. `progress` is told fractions of the work.
    """
    engine = {name: options.pop(name) for name in EngineOptions.model_fields & options.keys()}
    chosen, languages = CheckOptions(**options), (Language.parse(source), Language.parse(target))
    files = FileOptions(format=chosen.format, columns=chosen.columns, exclude=chosen.exclude)
    reader = Reader(*languages, files, chosen.encoding, chosen.sentences)
    given = [_taken(original, "source")]
    given += [] if translation is None else [_taken(translation, "translation")]
    inputs = [chosen.glossary, *(one for one in given if isinstance(one, Path))]
    for number, output in enumerate(chosen.outputs):
        check_apart(output, [*inputs, *chosen.outputs[:number]])
    glossary = Glossary()
    if chosen.glossary:
        glossary = read_glossary(chosen.glossary, *languages, chosen.encoding or "utf-8")
    unread: Unread = []
    pairs = list(_pairs(reader, given, unread))
    if not any(pair.source.sentences for pair in pairs):
        name = given[0] if isinstance(given[0], Path) else given[0].name
        raise InputError(f"{name}: there is no text to check; is it the right source?")

    if estimator is None:
        from unabridged.quality.estimator import Estimator

        estimator = Estimator.load(source, target, encoder=chosen.encoder, **engine)
    estimator = replace(estimator, source=languages[0], target=languages[1])
    total = sum(map(_length, pairs))
    comparisons = []
    for pair in pairs:
        share = _length(pair) / total

        def advance(done: float, share: float = share) -> None:
            progress(done * share)

        comparisons.append(compare(pair, estimator, glossary, advance))
    faults.mark_inconsistent([row for one in comparisons for row in one.rows])
    report = reports.Report(comparisons, languages, unread + [u for p in pairs for u in p.unread])
    report.write(chosen)
    return report.result()


def _taken(given: Given, role: str) -> Path | File:
    if isinstance(given, Path | File):
        return given
    if isinstance(given, str) and "\n" not in given:
        return Path(given)
    if isinstance(given, str):
        lines, name = given.split("\n"), f"{role}.txt"
    else:
        lines, name = list(given), role
    checked = (checked_text(line, n, f"{role}, line") for n, line in enumerate(lines, 1))
    return File(name, "".join(line.replace("\n", " ") + "\n" for line in checked).encode())


def _pairs(reader: Reader, given: list[Path | File], unread: Unread) -> Iterator[TextPair]:
    folders = [one for one in given if isinstance(one, Path) and one.is_dir()]
    if not folders:
        files = [_read(one) for one in given]
        yield reader.pair(*files) if files[1:] else reader.bilingual(files[0])
        return
    if len(folders) < 2:
        raise InputError(f"{folders[0]} is a folder; name another that holds its translation")
    found = pair_files(folders[0], folders[1], (reader.source, reader.target), reader.options)
    unread += found.unread
    reader = replace(reader, in_folder=True)
    for ours, theirs in found.pairs:
        try:
            if ours and theirs:
                yield reader.pair(_read(ours), _read(theirs))
            elif ours:
                absent = Text(str(folders[1] / ours.relative_to(folders[0])))
                yield TextPair(reader.prose(_read(ours), reader.source)[0], absent)
            elif theirs:
                absent = Text(str(folders[0] / theirs.relative_to(folders[1])))
                yield TextPair(absent, reader.prose(_read(theirs), reader.target)[0])
        except UnsupportedFormat as error:
            unread.append((str(ours or theirs), str(error).partition(": ")[2]))


def _read(file: Path | File) -> File:
    if isinstance(file, File):
        return file
    data = bytearray()
    for block in blocks(file):
        data += block
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{file}: over {MAX_FILE_BYTES // 10**6} MB; split the file")
    return File(str(file).removesuffix(".gz"), bytes(data))


def _length(pair: TextPair) -> int:
    return len(pair.source.sentences) + len(pair.translation.sentences)
