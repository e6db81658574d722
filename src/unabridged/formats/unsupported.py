"""Formats that are known but not read. Taken for lines, their keys and markup would be translated.

A suffix that is also a language's code, as in `corpus.pl` or `news.cs`, is not listed.
"""

from pathlib import PurePath

from unabridged.formats.document import UnsupportedFormat

_CATALOGUE = "export its messages as PO, XLIFF or JSON"
_MARKUP = "convert it to Markdown or HTML, as pandoc can"
_DOCUMENT = "save it as DOCX"
_SHEET = "save it as XLSX or CSV"
_TEXT = "save its text as DOCX or plain text"
_FIELDS = "put the text to translate in a CSV or JSON file"

# The suffixes, what such a file is, and what to do.
_KNOWN = [
    ("stringsdict storyboard xib plist", "an Xcode resource", "export it from Xcode as XLIFF"),
    ("ftl", "Fluent", _CATALOGUE),
    ("mo gmo qm", "a compiled catalogue", "translate the file that it was compiled from"),
    ("sdlxliff mqxliff mxliff", "a translation tool's own XLIFF", "export it as XLIFF"),
    ("tmx", "a TMX translation memory", "give it as --memory to translate another file with it"),
    ("tbx", "a TBX term base", "save it as CSV, and give that as --glossary"),
    ("json5 jsonc", "JSON with comments", "save it as plain JSON"),
    ("toml ini cfg conf", "configuration", _CATALOGUE),
    ("doc docm dot dotx dotm", "a Word file other than DOCX", _DOCUMENT),
    ("rtf", "Rich Text", _DOCUMENT),
    ("pages wpd fodt ott", "a word processor's own format", _DOCUMENT),
    ("xls xlsm xlsb xltx numbers fods", "a spreadsheet other than XLSX", _SHEET),
    ("ppt pps ppsx pptm potx fodp otp key", "a slide deck", "save it as PPTX or ODP"),
    ("mobi azw azw3 fb2 djvu", "an e-book", "convert it to EPUB"),
    ("idml indd", "an InDesign layout", "export its stories as XLIFF or DOCX"),
    ("eml msg mbox", "e-mail", _TEXT),
    ("tex latex", "LaTeX", _MARKUP),
    ("rst", "reStructuredText", _MARKUP),
    ("adoc asciidoc", "AsciiDoc", _MARKUP),
    ("org texi dita textile", "markup", _MARKUP),
    ("ipynb", "a Jupyter notebook", _MARKUP),
    ("ass ssa sub sbv ttml dfxp", "subtitles other than SRT or WebVTT", "save it as one of those"),
    ("svg", "an SVG picture", "put it inside an HTML page"),
    (
        "py js mjs cjs jsx tsx vue svelte java kt swift c h cc cpp hpp go rs rb php lua sh bash"
        " ps1 bat sql css scss dart scala",
        "source code",
        "extract its messages, as xgettext does, and translate those",
    ),
    ("parquet arrow sqlite db", "a data set", _FIELDS),
    ("zip tar tgz 7z rar xz bz2 zst", "an archive", "unpack it first"),
    ("png jpg jpeg gif webp tif tiff bmp heic", "a picture", "recognise its text (OCR) first"),
    ("mp3 wav flac m4a mp4 mkv mov webm", "sound or video", "transcribe it first"),
]
UNSUPPORTED = {
    f".{suffix}": (kind, remedy) for suffixes, kind, remedy in _KNOWN for suffix in suffixes.split()
}


def refuse_if_known(name: str) -> None:
    """For a file that no reader takes: raise, unless it may well be plain lines."""
    if known := UNSUPPORTED.get(PurePath(name.lower().removesuffix(".gz")).suffix):
        raise UnsupportedFormat(
            f"{name}: this is {known[0]}, which is not supported; {known[1]}. If it is plain "
            "text all the same, give --format text"
        )
