import pytest

from unabridged.quality.checks import check

SOURCE = "The ferry is late, so we can wait inside until it comes."


@pytest.mark.parametrize(
    ("source", "translation", "flags"),
    [
        (SOURCE, "Die Fähre ist spät, also können wir drinnen warten, bis sie kommt.", []),
        (SOURCE, "渡轮晚点了，所以我们可以在里面等它来。", []),
        (SOURCE, " . ", ["empty"]),
        (SOURCE, "Die Fähre ist spät.", ["short"]),
        (SOURCE, SOURCE, ["untranslated"]),
        (SOURCE, "Die Fähre ist " + "zu spät und " * 5, ["looping"]),
        ("no no no no", "nein nein nein nein", []),
        ("Angela Merkel, Berlin", "Angela Merkel, Berlin", []),
        ("***", "", []),
        ("Large Steel Kitchen Sink Basket", "Large Steel Kitchen Sink Korb", ["untranslated"]),
        ("“Sit down. We need to talk.”", "„Sit down. Wir müssen reden.“", ["untranslated"]),
        ("Hello {name}, you have %d.", "Hallo {Name}, du hast %d.", ["placeholder_changed"]),
        ("See https://example.org/2.", "Siehe die folgende Seite.", ["placeholder_changed"]),
        ("%1$s sent <b>%2$d</b>.", "<b>%2$d</b> kamen von %1$s.", []),
        ("The teachers went to school.", "ครูผู้สอนได้เดินทางไปที่โรงเรียนเพื่อเรียนและเขียนที่เรือน", []),
        ("The teachers went to school.", "ครู" + "ไปที่โรงเรียน" * 4, ["looping"]),
    ],
)
def test_checks(source, translation, flags):
    assert check(source, translation) == flags


@pytest.mark.parametrize(
    ("ours", "theirs", "changed"),
    [
        ("$3.50", "3,50 $", False),
        ("3.50", "3,5", False),
        ("1,250,000.5", "1 250 000,5", False),
        ("5 p.m.", "17:00 Uhr", False),
        ("3 boats", "drei Boote", False),
        ("2024", "٢٠٢٤", False),
        ("3.50", "35,0", True),
        ("3 boats", "4 Boote", True),
        ("1,500", "15.000", True),
        ("in 1987", "damals", True),
        ("then", "1987", True),
    ],
)
def test_numbers(ours, theirs, changed):
    assert ("number_changed" in check(f"It {ours}", f"Es {theirs}")) == changed
