import phrase_toy


def test_links_count_space_separated_words(command, tmp_path):
    rows = [
        ("Der alte Hund hat der Ball gesehen.", "The old dog has seen the ball."),
        ("", "Nothing here."),
        ("der Hund " * 60, "the dog " * 60),
        *phrase_toy.pairs(300),
    ]
    source, target = phrase_toy.write(tmp_path, "text", rows)
    ran = command("align", "--source", source, "--target", target)
    lines = ran.out.splitlines()
    assert len(lines) == len(rows)
    assert lines[:3] == ["0-0 1-1 2-2 3-3 4-5 5-6 6-4", "", ""]
    assert "over 100 words" in ran.err
    command("align", "--source", source, "--target", target, "--threads", 1, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == ran.out


def test_text_without_spaces(command, tmp_path):
    rows = [
        ("我爱你。", "I love you."),
        ("你爱猫。", "You love cats."),
        ("猫爱我。", "Cats love me."),
    ]
    source, target = phrase_toy.write(tmp_path, "text", [(a * 2, f"{b} {b}") for a, b in rows])
    assert "give --tokenise" in command("align", "--source", source, "--target", target).err
    files = ["align", "--source", source, "--target", target, "--tokenise"]
    assert "--from and --to" in command(*files).err
    phrase_toy.write(tmp_path, "text", rows * 5)
    first = command(*files, "--from", "zh", "--to", "en").out.splitlines()[0]
    assert first == "我 爱 你 。\tI love you .\t0-0 1-1 2-2 3-3"


def test_blank_and_unequal_files(command, tmp_path):
    source, target = phrase_toy.write(tmp_path, "text", [("", ""), (" ", "a")])
    assert command("align", "--source", source, "--target", target).out == "\n\n"
    target.write_text("one\n")
    ran = command("align", "--source", source, "--target", target)
    assert ran.code == 2 and "has 2 lines" in ran.err
