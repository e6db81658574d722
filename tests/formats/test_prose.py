"""Sentences that run over lines of plain text, or over subtitle cues."""

import pytest

from unabridged.formats import Target, open_document
from unabridged.formats.options import FileOptions
from unabridged.text.languages import Language

WRAPPED = "Notice\n\nThe council has decided not to\nclose the pool. The govern-\nment will pay.\n"


def opened(name, text, source="en", target="de", **options):
    languages = Language(source), Language(target)
    return open_document(name, text.encode(), *languages, FileOptions(**options))


def srt(cues):
    cue = "{0}\n00:00:0{0},000 --> 00:00:0{0},900\n{1}\n\n"
    return "".join(cue.format(*numbered) for numbered in enumerate(cues, 1))


def test_wrapped_text_is_translated_whole_over_the_same_lines():
    document = opened("a.txt", WRAPPED)
    assert [(one.key, one.source) for one in document.segments] == [
        ("line 1", "Notice"),
        ("lines 3-5", "The council has decided not to close the pool. The government will pay."),
    ]
    written = document.render([Target("Hinweis"), Target("Das Bad bleibt offen. Der Staat zahlt.")])
    assert written.decode() == "Hinweis\n\nDas Bad bleibt\noffen. Der Staat\nzahlt.\n"


def test_the_format_text_is_line_for_line():
    assert len(opened("a.txt", WRAPPED, format="text").segments) == 4


@pytest.mark.parametrize(
    ("language", "cues", "keys"),
    [
        ("en", ["you need flour", "do not add the salt yet", "now we wait"], "1 2 3"),
        (
            "en",
            ["CHAPTER ONE", "LONDON, 1952", "Three years later", "We have no money."],
            "1 2 3 4",
        ),
        ("en", ["We did not", "see the boat.", "I gave it to", "Peter.", "Go."], "1-2 3-4 5"),
        ("en", ["Ask Mr.", "Stone.", "WE DID NOT", "SEE IT."], "1-2 3-4"),
        ("de", ["Ich habe das", "Auto verkauft.", "Drei Jahre später", "Wir sind arm."], "1-2 3 4"),
        ("zh", ["我们回家了", "没有人说话", "你去吗？"], "1 2 3"),
        ("zh", ["因为下雨，", "我们回家了。"], "1-2"),
    ],
)
def test_cues_are_joined_only_within_a_sentence(language, cues, keys):
    segments = opened("a.srt", srt(cues), language, "fr").segments
    assert [one.key.split()[1] for one in segments] == keys.split()


def test_only_an_empty_line_ends_a_webvtt_cue_and_only_a_long_arrow_is_a_time():
    text = (
        "WEBVTT\n\nNOTE\n1 -> Hello\n\n00:01.000 --> 00:02.000\nShut the gate.\n \nThen go.\n \n"
        "last\n00:03.000 --> 00:04.000\nBye.\n"
    )
    assert [one.plain() for one in opened("a.vtt", text).segments] == [
        "Shut the gate. Then go.",
        "Bye.",
    ]


def test_a_thai_cue_is_wrapped_between_words():
    halves = "คณะกรรมการได้ตัดสินใจว่าจะไม่ปิดสระ", "ว่ายน้ำเก่าก่อนสิ้นฤดูร้อนของปีนี้"
    written = opened("a.srt", srt(["Hi."]), target="th").render([Target("".join(halves))])
    assert tuple(written.decode().split("\n")[2:4]) == halves
