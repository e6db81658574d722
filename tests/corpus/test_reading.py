"""Every form of a corpus gives the same pairs."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pyarrow
import pyarrow.parquet
import pytest

from unabridged import ConfigError, InputError
from unabridged.corpus.columns import Sides
from unabridged.corpus.reading import Corpus
from unabridged.corpus.writing import write_pairs
from unabridged.text.tmx import write_tmx

PAIRS = [
    ("No", "不"),
    ('"Wait," she said; then left.', "“等等，”她说。"),
    ('"An open quote', "一个 & <引号>"),
]
SIDES = Sides.parse("en", "zh")
NESTED = [{"id": 1, "translation": {"zh": zh, "en": en}} for en, zh in PAIRS]
FLAT = [{"zho_Hans": zh, "eng_Latn": en} for en, zh in PAIRS]


def plain(rows, end="\n"):
    return "".join("\t".join(row) + end for row in rows).encode()


def quoted(rows, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(rows)
    return stream.getvalue().encode("utf-8-sig")


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def parquet(records):
    stream = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), stream)
    return stream.getvalue()


def tmx():
    stream = io.StringIO()
    write_tmx(stream, [pair[::-1] for pair in PAIRS], SIDES.target, SIDES.source)
    return stream.getvalue().encode()


FORMS = {
    "bare.tsv": plain(PAIRS),
    "tabs.txt": plain([*PAIRS, ("", "")], "\t\r\n"),
    "titled.TSV": plain(
        [["Export"], [], ("id", "Chinese", "EN"), *(("1", b, a) for a, b in PAIRS)]
    ),
    "sheet.tsv": quoted([("Source", "Target"), *PAIRS], "\t"),
    "sheet.csv": quoted([("en-US", "zh-CN"), *PAIRS], ";"),
    "nested.jsonl": json_lines(NESTED),
    "flat.jsonl": json_lines(FLAT),
    "roles.jsonl": json_lines({"src": a, "tgt": b} for a, b in PAIRS),
    "nested.parquet": parquet(NESTED),
    "flat.parquet": parquet(FLAT),
    "memory.tmx": tmx(),
}
PACKERS = {"": bytes, ".gz": gzip.compress, ".xz": lzma.compress, ".bz2": bz2.compress}


@pytest.fixture
def corpus(tmp_path):
    def make(name, data, sides=SIDES):
        (tmp_path / name).write_bytes(data)
        return Corpus((tmp_path / name,), sides)

    return make


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pairs(corpus, name, packing):
    rows = corpus(name + packing, PACKERS[packing](FORMS[name])).rows()
    assert [row[1:] for row in rows] == [(*pair, None) for pair in PAIRS]


@pytest.mark.parametrize("names", ["a.tsv.xz", "a.jsonl.bz2", "a.tmx", "a.en.xz a.zh"])
def test_what_is_written_is_read_back(tmp_path, names):
    files = tuple(tmp_path / name for name in names.split())
    write_pairs(files, PAIRS, SIDES)
    assert list(Corpus(files, SIDES)) == PAIRS


def test_speech_keeps_its_quotation_marks(corpus):
    pairs = [("Yes.", "Ja."), ('"Go."', '"Geh."')]
    assert list(corpus("a.tsv", plain(pairs))) == pairs


@pytest.mark.parametrize(("inside", "read"), [("\n", " "), ("\t", "\t")])
def test_a_quoted_cell_may_hold_a_line_break_or_a_tab(corpus, inside, read):
    data = quoted([*PAIRS, (f"a{inside}b", "c")], "\t")
    assert list(corpus("a.tsv", data)) == [*PAIRS, (f"a{read}b", "c")]


def test_lines_that_end_in_cr_alone_are_refused(corpus):
    with pytest.raises(InputError, match="CR alone"):
        list(corpus("a.tsv", plain(PAIRS, "\r")))


def test_columns_are_chosen_by_number_or_by_name(corpus):
    data = plain(("1", a, "2", b) for a, b in PAIRS)
    assert list(corpus("a.tsv", data, Sides.parse(None, None, "2,4"))) == PAIRS
    with pytest.raises(InputError, match="--columns"):
        list(corpus("a.tsv", data))
    data = json_lines({"q": a, "a": b} for a, b in PAIRS)
    assert list(corpus("a.jsonl", data, Sides.parse(None, None, "q,a"))) == PAIRS


@pytest.mark.parametrize("name", ["titled.TSV", "nested.jsonl", "flat.parquet", "memory.tmx"])
@pytest.mark.parametrize("sides", [Sides(), Sides.parse("en", "fr")])
def test_the_direction_is_never_guessed(corpus, name, sides):
    with pytest.raises((InputError, ConfigError), match="--from and --to"):
        list(corpus(name, FORMS[name], sides))


def test_an_unreadable_row_costs_only_itself(corpus):
    table = b"en\tzh\na\tb\nbad \xff\tb\nnul\0\tb\nlone\na\tb\tc\n\nlast\tb\n"
    found = [(row.line, row.fault) for row in corpus("a.tsv", table).rows()]
    faults = [(3, "bad_bytes"), (4, "bad_bytes"), (5, "malformed"), (6, "malformed")]
    assert found == [(2, None), *faults, (8, None)]
    lines = (
        b'{"en": "cut\n{"en": "\xff", "zh": "b"}\n{"en": 1, "zh": "b"}\n{"en": "a\\nb", "zh": null}'
    )
    rows = list(corpus("a.jsonl", lines).rows())
    assert [row.fault for row in rows] == ["malformed", "bad_bytes", "malformed", None]
    assert rows[-1][1:3] == ("a b", "")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_in_another_encoding_is_refused_and_not_gutted(corpus, encoding):
    given = corpus("a.tsv", ("Tür\tdoor\nTor\tgate\n" * 4).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        list(given)
    assert next(iter(Corpus(given.files, SIDES, encoding))) == ("Tür", "door")


@pytest.mark.parametrize("name", ["a.parquet", "a.tmx.xz", "a.tsv.bz2", "a.jsonl", "a.en"])
def test_what_is_no_corpus_is_refused(corpus, name):
    with pytest.raises(InputError, match=name):
        list(corpus(name, b"Just one language, with a comma.\n"))
