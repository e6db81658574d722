import phrase_toy
import pytest

from unabridged import ConfigError, Glossary, ModelError, Translator

SOURCE, TARGET = "Der Hund hat der rote Ball gefunden.", "The dog has found the red ball."


@pytest.fixture
def translator(folder):
    return Translator.load(folder, threads=2)


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        (f"{SOURCE} {SOURCE}", f"{TARGET} {TARGET}"),
        *((text, text) for text in ("", "  ", "4087", "…", "👩🏽‍🔧")),
        ("Der Hund hat der {owner}. 🍲", "The dog has the {owner}. 🍲"),
        (
            "%2$d, der Ball, https://example.org/a_b?x=1",
            "%2$d, the ball, https://example.org/a_b?x=1",
        ),
        ("Der Hund, der </s> Ball.", "The dog, the </s> ball."),
        ("DER HUND, DER BALL.", "THE DOG, THE BALL."),
        ("der rote Gartenbaum", "the red garden tree"),
    ],
)
def test_splitting_and_protection(translator, source, wanted):
    [found] = translator.translate([source])
    assert (found.text, found.flags) == (wanted, ())


def test_an_unknown_word_is_copied_and_flagged(translator):
    [found] = translator.translate(["Der Hund, der Ω-7 Igel."])
    assert (found.text, found.flags) == ("The dog, the Ω-7 Igel.", ("unknown_word",))


@pytest.mark.parametrize("bare", [False, True])
def test_nothing_of_a_very_long_line_is_lost(translator, bare):
    first, long, last = translator.translate([SOURCE, "der Hund, " * 300, SOURCE], bare=bare)
    assert first.text == last.text == TARGET
    assert long.text.count("dog") == 300 and "pieced" in long.flags


def test_nbest_lists_are_distinct_and_in_order(translator):
    [best] = translator.translate([SOURCE], nbest=6)
    listed = [best, *best.alternatives]
    assert best.text == TARGET and len({one.text for one in listed}) == 6
    assert [one.score for one in listed] == sorted((one.score for one in listed), reverse=True)
    assert all(one.log_prob < 0 for one in listed)


@pytest.mark.parametrize(
    ("prefix", "wanted"),
    [
        ("The dog has fo", TARGET),
        ("The hound", "The hound has found the red ball."),
        ("Yes, the dog has", "Yes, the dog has found the red ball."),
    ],
)
def test_a_prefix_is_continued(translator, prefix, wanted):
    assert translator.translate([SOURCE], prefixes=[prefix])[0].text == wanted


@pytest.mark.parametrize("bare", [False, True])
def test_a_glossary_term_is_forced(translator, bare):
    translator.glossary = Glossary({"rote Ball": "Wagen of fire"})
    [found] = translator.translate([SOURCE], bare=bare)
    assert "Wagen of fire" in found.text and "ball" not in found.text and not found.flags


def test_it_remembers_corrections_but_has_no_weights_to_adapt(translator, tmp_path):
    translator.learn(SOURCE, "Rex got it.")
    same, near = translator.translate([SOURCE, SOURCE.replace("Hund", "Mann")], docids=[1, 1])
    assert (same.text, same.match) == ("Rex got it.", 1)
    assert near.text == TARGET.replace("dog", "man") and 0 < near.match < 1
    translator.reset()
    assert translator.translate([SOURCE])[0].text == TARGET
    assert not translator.adapts
    for job in (
        lambda: translator.learn(SOURCE, TARGET, remember=False),
        lambda: translator.save_adaptation(tmp_path / "learned"),
        lambda: translator.score([SOURCE], [TARGET]),
    ):
        with pytest.raises(ModelError, match="needs a neural model"):
            job()


@pytest.mark.parametrize("option", [{"search": "mbr"}, {"rank": "gnmt"}, {"context": "prefix"}])
def test_a_networks_options_are_refused(translator, option):
    with pytest.raises(ConfigError, match=f"--{next(iter(option))} .* needs a neural model"):
        translator.translate([SOURCE], **option)


def test_a_networks_commands_are_refused(command, folder, corpus, tmp_path):
    source, target = corpus[1]
    for words in (
        ["score", "--source", source, "--target", target],
        ["tune", "--source", source, "--reference", target],
        ["audit", "--source", source, "--exact"],
        ["export", "--format", "transformers", "-o", tmp_path / "out"],
        ["repair", "--train", source, target, "--dev", source, target, "-o", tmp_path / "out"],
    ):
        ran = command(*words, "--model", folder)
        assert ran.code == 2 and "needs a neural model" in ran.err


def test_the_audit_shows_what_the_ibm_models_give_the_empty_output(command, folder, tmp_path):
    source, target = phrase_toy.write(tmp_path, "test", [("", ""), *phrase_toy.pairs(9, seed=3)])
    words = ["audit", "--model", folder, "--source", source, "--strict"]
    ran = command(*words, "--reference", target, "--json", "--html", tmp_path / "page.html")
    [found] = ran.records
    assert (ran.code, found["sentences"], found["skipped"]) == (0, 9, 1)
    assert found["ibm"]["length_table_empty_probability"] == 0
    assert found["eos_log_prob"] == found["ibm"]["fertility_empty_log_prob"] < -15
    assert -4 < found["reference_token_log_prob"] < 0
    for search in found["searches"]:
        assert (search["empty_ratio"], search["length_ratio"]) == (0, 1)
    assert "length table" in (tmp_path / "page.html").read_text()
    assert "by the length table" in command(*words, "--beam", 1).out


def test_the_audit_can_fail(command, folder, tmp_path):
    source, target = phrase_toy.write(tmp_path, "test", [(SOURCE, TARGET * 3)])
    ran = command("audit", "--model", folder, "--source", source, "--reference", target, "--strict")
    assert ran.code == 1 and "never empty, but often short" in ran.out
