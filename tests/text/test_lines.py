import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unabridged.errors import ConfigError, InputError
from unabridged.text.lines import MAX_LINE_CHARACTERS, read_lines, read_parallel
from unabridged.text.output import write_text
from unabridged.text.windows import windows, with_pauses

LINE = st.text(st.characters(codec="utf-8", exclude_characters="\n\r\0\ufeff"), min_size=1)


@given(st.lists(LINE), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans(), st.booleans())
def test_however_a_file_is_saved_its_lines_are_the_same(
    tmp_path_factory, lines, end, marked, ended, zipped
):
    text = end.join(lines) + end * (ended and bool(lines))
    data = text.encode("utf-8-sig" if marked and lines else "utf-8")
    path = tmp_path_factory.getbasetemp() / ("saved.GZ" if zipped else "saved.txt")
    path.write_bytes(gzip.compress(data) if zipped else data)
    assert list(read_lines(path)) == lines


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"red\rdoor\nblue door\r\n", ["red\rdoor", "blue door"]),
        ("one\u2028two\x0cthree\x85four\n".encode(), ["one\u2028two\x0cthree\x85four"]),
        (b"\n \n\n", ["", " ", ""]),
    ],
)
def test_only_a_line_feed_ends_a_line(data, lines, tmp_path):
    (tmp_path / "a").write_bytes(data)
    assert list(read_lines(tmp_path / "a")) == lines


def test_a_file_with_old_mac_line_ends_gets_a_warning(tmp_path, caplog):
    (tmp_path / "a").write_bytes(b"one\rtwo\r")
    assert list(read_lines(tmp_path / "a")) == ["one\rtwo\r"]
    assert "a has CR but no LF" in caplog.text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(encoding, tmp_path):
    (tmp_path / "a").write_text("Grüße\n", encoding=encoding)
    with pytest.raises(InputError, match=r"a, line 1: .*--encoding"):
        list(read_lines(tmp_path / "a"))
    assert list(read_lines(tmp_path / "a", encoding)) == ["Grüße"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a", b"fine\nbad \xff\n", "line 2: this is not utf-8"),
        ("a", b"fine\n" + b"x" * (MAX_LINE_CHARACTERS + 1), "line 2: over 1,000,000"),
        ("a.gz", gzip.compress(b"fine\n")[:-6], "whole"),
        ("a.gz", b"plain text", "whole"),
    ],
    ids=["bytes", "long", "cut", "not zipped"],
)
def test_bad_files_are_named_with_their_line(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        list(read_lines(tmp_path / name))


def test_an_unknown_encoding(tmp_path):
    with pytest.raises(ConfigError, match="klingon"):
        read_lines(tmp_path, "klingon")


def test_unequal_files_fail_before_the_first_line(tmp_path):
    (tmp_path / "a").write_text("1\n2\n3\n")
    (tmp_path / "b").write_text("1\n2\n")
    with pytest.raises(InputError, match=r"a has 3 lines but .*b has 2"):
        read_parallel([tmp_path / "a", tmp_path / "b"])


@pytest.mark.parametrize("name", ["out.txt", "out.gz"])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(name, tmp_path):
    with write_text(tmp_path / name) as stream:
        stream.write("old\n")
    with pytest.raises(KeyboardInterrupt), write_text(tmp_path / name) as stream:
        stream.write("new\n")
        raise KeyboardInterrupt
    assert list(read_lines(tmp_path / name)) == ["old"]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_windows_read_no_further_than_they_must():
    lines = iter(["a", "b", "c", None, "d"])
    cut = windows(lines, most=2)
    assert next(cut) == ["a", "b"]
    assert next(lines) == "c"
    assert list(cut) == [["d"]]


def test_the_lines_before_an_error_in_a_pipe_are_delivered():
    def lines():
        yield "good"
        raise InputError("bad")

    cut = windows(with_pauses(lines()))
    assert next(cut) == ["good"]
    with pytest.raises(InputError):
        next(cut)
