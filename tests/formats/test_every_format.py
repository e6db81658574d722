"""What holds for every format."""

import pytest
from format_samples import SAMPLES

from unabridged.errors import InputError
from unabridged.formats.opening import FORMATS, output_name
from unabridged.formats.unsupported import UNSUPPORTED

SAVINGS = {
    "as it is": lambda data: data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "no last line end": bytes.rstrip,
}
CASES = [
    (suffix, saving)
    for suffix in SAMPLES
    for saving in list(SAVINGS)[: 1 if FORMATS[suffix].binary else None]
]


def test_each_format_has_a_sample_and_none_is_refused():
    assert {FORMATS[suffix].name for suffix in SAMPLES} == {one.name for one in FORMATS.values()}
    assert not FORMATS.keys() & UNSUPPORTED.keys()


@pytest.mark.parametrize(("suffix", "saving"), CASES)
def test_round_trip(fake, loud, suffix, saving):
    sample, name = SAMPLES[suffix], f"a{suffix}"
    data = SAVINGS[saving](sample.data())
    document = loud.open(name, data, columns=sample.columns)
    clean = loud.open(name, sample.data(), columns=sample.columns)
    assert [one.source for one in document.segments] == [one.source for one in clean.segments]
    assert not document.left_out
    fills_in = sample.fills_in or FORMATS[suffix].converts_to
    assert FORMATS[suffix].converts_to or document.render([None] * len(document.segments)) == data
    assert fills_in or fake().file(name, data, columns=sample.columns) == data

    written = loud.file(name, data, columns=sample.columns)
    again = loud.open(output_name(name), written, columns=sample.columns).segments
    texts = [one.plain(one.translation) for one in again]
    assert texts == [one.plain().upper() for one in document.segments]
    assert "RED BOAT" in " ".join(texts) and "THE FERRY IS LATE" in " ".join(texts)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.tmx", "TMX.*--memory"), ("A.DOC", "save it as DOCX"), ("a.py.gz", "source code")],
)
def test_a_known_format_is_refused_by_name(fake, name, message):
    with pytest.raises(InputError, match=message):
        fake().open(name, "red boat")
    assert fake().open(name, "red boat", format="text").segments


def test_a_suffix_that_names_a_language_is_not_refused():
    assert not {".en", ".de", ".pl", ".cs", ".ml", ".ps", ".so", ".el"} & UNSUPPORTED.keys()


@pytest.mark.parametrize("suffix", [".html", ".md", ".vtt"])
def test_an_endless_character_reference_is_refused(fake, suffix):
    with pytest.raises(InputError, match="names no character"):
        fake().open(f"a{suffix}", SAMPLES[suffix].content.replace("boat", f"&#{'9' * 5000};"))


@pytest.mark.parametrize("suffix", [".txt", ".srt", ".html", ".md", ".json", ".yml"])
def test_an_address_on_its_own_counts_as_kept(fake, suffix):
    text = SAMPLES[suffix].content.replace("red boat", "https://example.org/boat")
    assert fake().open(f"a{suffix}", text).kept_words == 1
