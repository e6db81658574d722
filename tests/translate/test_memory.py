import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from unabridged import InputError
from unabridged.text.languages import Language
from unabridged.translate.adapt.memory import Memory

EN, DE = Language("en"), Language("de")
FOREIGN = """<?xml version="1.0" encoding="UTF-16"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="de-DE"/><body>
<tu><tuv xml:lang="de-DE"><seg>Ein <bpt i="1">{\\b </bpt>Tor<ept i="1">}</ept> für <ph>%s</ph></seg>
    </tuv><tuv xml:lang="fr"><seg>Non</seg></tuv>
    <tuv lang="EN-US"><note>Old</note><seg>A <hi>gate</hi> for <ph>%s</ph></seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone</seg></tuv></tu>
</body></tmx>"""
sentences = st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=7).map(" ".join)


@pytest.fixture
def translator(t5_small):
    yield t5_small
    t5_small.reset()


@given(st.lists(sentences, max_size=30), sentences, st.sampled_from([0.3, 0.5, 0.8]))
def test_the_index_finds_what_comparing_with_every_entry_finds(entries, query, least):
    memory = Memory(EN, DE)
    for entry in entries:
        memory.add(entry, "x")
    every = [Levenshtein.normalized_similarity(e.split(), query.split()) for e in set(entries)]
    best = sorted((min(one, 0.99) for one in every if one >= least - 1e-6), reverse=True)[:3]
    assert [match.similarity for match in memory.near(query, least)] == pytest.approx(best)


def test_tmx_round_trips_markup_as_text(tmp_path):
    pairs = [("a <b> & ]]> c", 'x </seg> "y"'), ("two\nlines 🍲", "zwei\nZeilen")]
    memory, again = Memory(EN, DE), Memory(DE, EN)
    for pair in pairs:
        memory.add(*pair)
    memory.save(tmp_path / "m.tmx")
    again.load(tmp_path / "m.tmx")
    assert list(again.pairs()) == [pair[::-1] for pair in pairs]


def test_another_tools_tmx_is_read(tmp_path):
    (tmp_path / "m.tmx").write_text(FOREIGN, encoding="utf-16")
    memory = Memory(EN, DE)
    memory.load(tmp_path / "m.tmx")
    assert list(memory.pairs()) == [("A gate for %s", "Ein Tor für %s")]
    with pytest.raises(InputError, match="no unit has both en and ro"):
        Memory(EN, Language("ro")).load(tmp_path / "m.tmx")


def test_sentences_that_are_cut_differently_are_not_paired():
    memory = Memory(EN, DE)
    memory.add(
        "The ferry is late. We can wait. Bring the bag, then lock the door.",
        "Die Fähre hat Verspätung, aber wir können warten. Bring die Tasche mit. "
        "Schließ dann die Tür ab.",
    )
    assert memory.exact("We can wait.") is None
    assert memory.exact("The ferry is late.") is None


def test_a_derived_pair_replaces_no_approved_one_and_goes_with_its_paragraph():
    memory, paragraph = Memory(EN, DE), "The gate is shut. Come back later."
    memory.add("Come back later.", "Bis nachher.")
    memory.add(paragraph, "Das Tor ist zu. Komm später.")
    assert memory.exact("Come back later.") == "Bis nachher."
    assert memory.exact("The gate is shut.") == "Das Tor ist zu."
    memory.add(paragraph, "Komm später, denn die Pforte ist zu.")
    assert memory.exact("The gate is shut.") is None
    assert [match.source for match in memory.near("The gate is open.", 0.7)] == []


def test_exact_matches_are_reused_sentence_by_sentence(translator):
    translator.memory.add("The gate is shut. Come back later.", "Das Tor ist zu. Komm später.")
    translator.memory.add("Bye", "Bis\nbald")
    assert translator.translate(["Bye"])[0].text == "Bis bald"
    translator.memory.add("Hello", "Moin")
    translator.memory.add("Hello", "Servus")
    whole, part = translator.translate(["  Hello ", "Good morning. Come back later."])
    assert (whole.text, whole.match) == ("  Servus ", 1)
    assert (part.text, part.match) == ("Guten Morgen. Komm später.", 0)


def test_a_near_match_guides_the_wording_but_not_what_differs(translator):
    text = "The boat leaves the harbour at seven in the morning."
    translator.memory.add(
        "The boat leaves the harbour at six in the morning.",
        "Das Boot verlässt morgens um sechs den Hafen.",
    )
    (guided,), (plain,) = (translator.translate([text], min_match=least) for least in (0.5, 1))
    assert guided.text.startswith("Das Boot verlässt morgens um sieben")
    assert "morgens um" not in plain.text
    assert (guided.match, plain.match) == (pytest.approx(0.9), 0)
