"""Scripted models with one fault each, through the real checks and second tries."""

import logging

import pytest
from backends import scripted

from unabridged import ModelError
from unabridged.quality.encoder import Encoder
from unabridged.text.languages import Language
from unabridged.translate import meaning
from unabridged.translate.backends.base import Draft
from unabridged.translate.retries import retries

BREAKFAST = "Das Frühstück war sehr reichhaltig und das Personal war freundlich."
FERRY = "The ferry was cancelled, and the passengers had to sleep in the harbour."
FIRST_HALF, SECOND_HALF = "Die Fähre fiel aus,", "und die Fahrgäste mussten im Hafen schlafen."


def translated(source, answers, otherwise="", checks="all", **loading):
    translator = scripted(lambda text: answers.get(text, otherwise), **loading)
    return translator.translate([source], checks=checks)[0]


@pytest.mark.parametrize(
    ("source", "wrong", "shown"),
    [
        ("It is 20 feet high.", "Es ist 20 Meter hoch.", "It is 20 Fuß high."),
        ("The fee is $1,250.", "Die Gebühr ist $1,250.", "The fee is 1.250\xa0$."),
        ("It costs £12.40.", "Es kostet 12,40 €.", "It costs 12,40\xa0£."),
        ("Pay eighty-six euros.", "Zahl achtzig Euro.", "Pay 86 euros."),
        ("It cost $2 billion.", "Es kostete 2 Billionen $.", "It cost 2 Milliarden\xa0$."),
        ("Come on Tue, Mar 5.", "Komm am Montag, 5. März.", "Come on Dienstag, Mar 5."),
        ("It ends 12/25/2027.", "Es endet 12./25/2027.", "It ends 25. Dezember 2027."),
        ("Come at 12:15 AM then.", "Komm um 12:15 Uhr.", "Come at 00:15 Uhr then."),
        ("It began in 1987.", "Es begann 1978.", "It began in Y1K."),
    ],
)
def test_a_wrong_fact_is_shown_in_the_target_language(source, wrong, shown):
    tries = retries(source, wrong, ["number_changed"], (Language("en"), Language("de")))
    assert next(tries).source == shown


def test_a_fact_that_stays_wrong_is_carried_across():
    answers = {"The wall is Y1K high.": "Die Mauer ist Y1K hoch."}
    found = translated("The wall is 20 feet high.", answers, "Die Mauer ist 20 Meter hoch.", "form")
    assert (found.text, found.flags) == ("Die Mauer ist 20 Fuß hoch.", ())


def test_a_right_conversion_is_not_tried_again():
    translator = scripted(lambda _: ["1.2 million came.", "120 million came."], "zh", "en")
    assert translator.translate(["来了120万人。"])[0].text == "1.2 million came."
    assert len(translator.backend.queries) == 1


def test_invented_text_is_escaped_or_else_flagged():
    source = "Close the door at night."
    found = translated(source, {f"- {source}": "- Schließ nachts die Tür."}, BREAKFAST)
    assert (found.text, found.flags) == ("Schließ nachts die Tür.", ())
    assert "hallucination" in translated(source, {}, BREAKFAST).flags


def test_a_dropped_clause_is_translated_by_itself_or_else_flagged():
    halves = {"The ferry was cancelled,": FIRST_HALF, FERRY.partition(", ")[2]: SECOND_HALF}
    shortened = "Die Fahrgäste mussten dann alle im Hafen schlafen."
    found = translated(FERRY, halves, shortened)
    assert (found.text, found.flags) == (f"{FIRST_HALF} {SECOND_HALF}", ("pieced",))
    found = translated(FERRY, {}, shortened)
    assert (found.text, found.flags) == (shortened, ("omission",))


@pytest.mark.parametrize(
    ("source", "answer", "flag"),
    [
        ("You must not open the gate.", "Sie müssen das Tor öffnen.", "negation_changed"),
        ("We have 3 cats and 5 dogs.", "Wir haben 5 Katzen und 3 Hunde.", "number_changed"),
        ("We have 3 cats and 5 dogs.", "Wir haben 5 Hunde und 3 Katzen.", None),
    ],
)
def test_a_model_that_is_sure_of_itself_is_read_where_the_texts_disagree(source, answer, flag):
    assert translated(source, {}, Draft(answer, -0.1)).flags == ((flag,) if flag else ())


def test_a_try_that_only_passes_the_check_is_not_taken():
    source, first = "The train leaves from platform 14.", "Der Zug fährt von Gleis 41 ab."
    found = translated(source, {source: first}, "Mein Bruder kauft jeden Tag 14 Äpfel.")
    assert (found.text, found.flags) == (first, ("number_changed",))


@pytest.mark.parametrize(
    ("log_prob", "options", "read"),
    [
        (-1.0, {"checks": "all"}, False),
        (-9.0, {"checks": "all"}, True),
        (None, {"checks": "all"}, True),
        (None, {"checks": "form"}, False),
        (None, {"checks": "all", "bare": True}, False),
    ],
)
def test_the_encoder_reads_only_what_is_in_doubt(monkeypatch, log_prob, options, read):
    seen = []
    monkeypatch.setattr(meaning.MeaningChecker, "_read", lambda _, *pair: seen.append(pair))
    scripted(lambda _: Draft("Das Tor ist offen.", log_prob)).translate(
        ["The gate is open."], **options
    )
    assert bool(seen) == read


def test_one_encoder_serves_every_translator():
    checkers = [one._meaning[one.backend] for one in (scripted(), scripted(target="fr"))]
    assert checkers[0]._loaded() is checkers[1]._loaded() is Encoder.load("small")


def test_without_the_encoder_it_says_so_once_and_checks_the_rest(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(meaning, "_DEFAULT_ENCODER", str(tmp_path / "gone"))
    with caplog.at_level(logging.WARNING, "unabridged"):
        found = [translated("It has 40 rooms.", {}, "Es hat viele Zimmer.") for _ in range(2)]
    assert [one.flags for one in found] == [("number_changed",)] * 2
    assert caplog.text.count("go mostly unchecked") == 1
    with pytest.raises(ModelError, match="no such folder"):
        translated("It has rooms.", {}, "Es hat Zimmer.", encoder=str(tmp_path / "gone"))


def test_a_language_that_the_encoder_lacks_gets_a_warning_and_no_false_alarm(caplog):
    with caplog.at_level(logging.WARNING, "unabridged"):
        found = translated("The gate is open.", {}, "Lango liko wazi sasa.", target="sw")
    assert found.flags == ()
    assert "does not know Swahili" in caplog.text


def test_a_real_model_is_freed_from_its_hotel_reviews(t5_small):
    sources = ["The pizza was expensive.", "I don't have any luggage.", "good service."]
    assert all("Frühstück" in one.text for one in t5_small.translate(sources, bare=True))
    found = t5_small.translate(sources, checks="all")
    for one, word in zip(found, ["teuer", "kein Gepäck", "Service"], strict=True):
        assert word in one.text
        assert "Frühstück" not in one.text
