"""Kinds of input that break other translation tools, through t5-small."""

import pytest
import sacrebleu
from checkpoints import ENGLISH

from unabridged import InputError, Translator
from unabridged.engine.kernels import cpu
from unabridged.translate.backends.unknown_letters import Speller


def one(translator, text, **options):
    return translator.translate([text], **options)[0]


def test_every_sentence_of_a_line_is_translated(t5_small):
    found = one(t5_small, "The ferry is late. We can wait inside. Bring the blue bag.")
    assert all(word in found.text for word in ("Fähre", "warten", "blaue"))
    assert found.flags == ()


def test_a_paragraph_equals_its_sentences_where_the_bare_model_drops_some(t5_small):
    sentences = ENGLISH[:8]
    whole = one(t5_small, " ".join(sentences))
    assert whole.text == " ".join(found.text for found in t5_small.translate(sentences))
    assert "short" in one(t5_small, " ".join(sentences), bare=True).flags


@pytest.mark.parametrize(
    "text",
    ["", "   ", "\t", "*", "…", "4087", "55-0192-773", "👩🏽‍🔧", "{name}", "www.example.org"],
)
def test_text_without_words_is_copied_without_the_model(t5_small, text):
    found = one(t5_small, text)
    assert (found.text, found.log_prob, found.flags) == (text, 0, ())


@pytest.mark.parametrize(
    ("text", "kept", "german"),
    [
        ("Soup is ready 🍲", ["🍲"], " ist "),
        ("The 👩🏽‍🔧 repairs the car.", ["👩🏽‍🔧"], "Auto"),
        ("Room Ω-7 has a ☂ sign and the name 𠮷田.", ["Ω-7", "☂", "𠮷田"], "und"),
        ("We met Łukasz Żółć in the city.", ["Łukasz", "Żółć"], "Stadt"),
        ("The room has 40 m² and a window.", ["²"], "Fenster"),
        (
            "Moved %2$d boxes to {{shelf.id}} for {owner}.",
            ["%2$d", "{{shelf.id}}", "{owner}"],
            "für",
        ),
        ("%(a)s and %(b)s and X1 are friends.", ["%(a)s", "%(b)s", "X1"], "Freunde"),
        (
            "Write to help@example.org or see https://example.org/a_b?x=1&y=2.",
            ["help@example.org", "https://example.org/a_b?x=1&y=2"],
            "oder",
        ),
        ("Type </s> or <pad> or <extra_id_0> to end.", ["</s>", "<pad>", "<extra_id_0>"], "oder"),
        ("THE DOOR OF {owner} IS OPEN.", ["{owner}"], "DIE TÜR"),
        ("  - Open the door. ", ["  - "], "Tür"),
    ],
)
def test_what_must_not_change_comes_through_once(t5_small, text, kept, german):
    found = one(t5_small, text).text
    assert [found.count(span) for span in kept] == [1] * len(kept)
    assert german in found
    assert "<unk>" not in found
    assert "⁇" not in found


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The public in Austria wants cheaper oil.", ["Öffentlichkeit", "Österreich", "Öl"]),
        ("Open the door to the public.", ["Öffnen", "Öffentlichkeit"]),
        ("Oil is expensive.", ["Öl"]),
        ("We sell apples and pears.", ["Äpfel"]),
        ("Every change of the rules is bad.", ["Änderung"]),
    ],
)
def test_a_letter_that_the_model_lacks_is_recovered(t5_small, text, words):
    found, bare = one(t5_small, text), one(t5_small, text, bare=True)
    assert all(word in found.text for word in words)
    assert (found.flags, bare.flags) == ((), ("unknown_token",))
    assert "<unk>" not in bare.text


def test_a_flagged_translation_is_not_traded_for_nonsense(t5_small, monkeypatch):
    """With its unknown token banned, t5-small puts this sentence into French."""
    monkeypatch.setattr(Speller, "_mend", lambda _self, word, _liked: word[0])
    found = one(t5_small, "Open the door to the public.")
    assert "Tür" in found.text
    assert found.flags == ("unknown_token",)


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("text", ["red\rdoor", "one\u2028two\x0cthree\x85four"])
def test_odd_line_breaks_make_no_new_line(t5_small, text, bare):
    assert len(one(t5_small, text, bare=bare).text.splitlines()) == 1


def test_an_endless_line_is_flagged_and_leaves_its_neighbours_alone(t5_small):
    short = ["no no no no", "Close it."]
    first, endless, last = t5_small.translate([short[0], "the mill turns and " * 42, short[1]])
    assert "pieced" in endless.flags
    alone = t5_small.translate(short)
    assert [first, last] == alone or not cpu.USABLE
    assert [first.text, last.text] == [found.text for found in alone]


def test_numbers_in_the_target_s_own_style_are_no_change(t5_small):
    found = one(t5_small, "Dr. Okafor paid $3.50 at 5 p.m. on Jan. 4.")
    assert "3,50" in found.text
    assert found.flags == ()


def test_the_empty_output_wins_only_when_ranked_raw(t5_small):
    raw = t5_small.translate(ENGLISH[:6], bare=True, rank="none", beam=4)
    assert any(found.flags == ("empty",) for found in raw)
    assert all(found.text for found in t5_small.translate(ENGLISH[:6], bare=True, beam=32))


def test_a_second_try_mends_an_empty_output(t5_small):
    assert all(found.text for found in t5_small.translate(ENGLISH[:6], rank="none"))


def test_n_best_lists_are_distinct_and_carry_their_forced_scores(t5_small):
    best = one(t5_small, "We can wait inside.", nbest=4, bare=True)
    listed = [best, *best.alternatives]
    assert len({each.text for each in listed}) == 4
    forced = t5_small.score(["We can wait inside."] * 4, [each.text for each in listed])
    assert [each.log_prob for each in listed] == pytest.approx(
        [f.log_prob for f in forced], abs=0.05
    )


def test_a_forced_prefix(t5_small):
    (found,) = t5_small.translate(["We can wait inside."], prefixes=["Drinnen"])
    assert found.text.startswith("Drinnen ")
    assert "warten" in found.text


@pytest.mark.parametrize("search", ["greedy", "exact", "mbr"])
def test_each_search_translates(t5_small, search):
    assert one(t5_small, "The house is small.", search=search).text == "Das Haus ist klein."


def test_samples_follow_the_seed(t5_small):
    first, again, other = (
        one(t5_small, ENGLISH[0], search="sample", seed=seed, bare=True) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("texts", ["one string", [b"bytes"], ["nul \0"], ["\ud800"]])
def test_what_is_not_a_list_of_texts_is_refused(t5_small, texts):
    with pytest.raises(InputError):
        t5_small.translate(texts)


def test_tags_in_plain_text_never_close_before_they_open(t5_small):
    text = t5_small.translate(["The <b>red</b> door"])[0].text
    assert 0 <= text.find("<b>") < text.find("</b>")


def test_the_default_precision_translates_much_as_float32_does(t5_small):
    default = Translator.load("google-t5/t5-small", "en", "de")
    found, exact = ([r.text for r in t.translate(ENGLISH[:8])] for t in (default, t5_small))
    assert sacrebleu.corpus_chrf(found, [exact]).score > 90
