"""Finding, for each file of a folder, its translation in another."""

from pathlib import Path
from typing import NamedTuple

import regex

from unabridged.formats.folder import Untranslated, walk
from unabridged.formats.opening import output_name
from unabridged.formats.options import FileOptions
from unabridged.text.languages import Language


class FilePairs(NamedTuple):
    pairs: list[tuple[Path | None, Path | None]]
    """A file that has no counterpart is paired with None."""
    unread: list[tuple[str, str]]


def pair_files(
    source: Path, translation: Path, languages: tuple[Language, Language], options: FileOptions
) -> FilePairs:
    """Files pair by their paths; failing that, with formats and language codes left out."""
    (sources, unread), (targets, _) = (
        _readable(*folders, options) for folders in [(source, translation), (translation, source)]
    )
    same = {one: translation / one.relative_to(source) for one in sources}
    # The translation of a PDF is a DOCX, and lies beside a copy of the PDF.
    renamed = {one: own.with_name(output_name(own.name)) for one, own in same.items()}
    partners = {one: own if own.is_file() else same[one] for one, own in renamed.items()}
    taken = {own for own in partners.values() if own.is_file()}
    spare = {_stem(one, translation, languages[1]): one for one in targets if one not in taken}
    pairs: list[tuple[Path | None, Path | None]] = [
        (one, own if own in taken else spare.pop(_stem(one, source, languages[0]), None))
        for one, own in partners.items()
    ]
    paired = {*same.values(), *(own for _, own in pairs)}
    return FilePairs(pairs + [(None, one) for one in targets if one not in paired], unread)


def _readable(
    folder: Path, other: Path, options: FileOptions
) -> tuple[list[Path], list[tuple[str, str]]]:
    """Those in a format that we read, but for any in `other`; and the rest, each with why."""
    files, unread = [], []
    for one in walk(folder, other, options.replace(columns=options.columns or ("*",))):
        if reason := one.reason if isinstance(one, Untranslated) else one.why_copied:
            unread.append((str(one.file), reason))
        else:
            files.append(one.file)
    read = set(map(str, files))  # a PDF is there twice, as it is also copied
    return files, [one for one in unread if one[0] not in read]


def _stem(path: Path, folder: Path, language: Language) -> str:
    """`docs/guide.de.md` and `docs/guide_de-AT.docx` are both `docs/guide`."""
    name = path.relative_to(folder).as_posix().removesuffix(".gz").rpartition(".")[0]
    code = rf"(?:^|(?<=/)|[._-]){language.code}(?:[_-][A-Z]\w{{1,3}})?(?=$|[./])"
    return str(regex.sub(code, "", name))
