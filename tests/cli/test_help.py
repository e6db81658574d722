import re

import pytest
import typer

from unabridged.cli.app import build_app


def commands(group=None, words=()):
    for name, command in (group or typer.main.get_command(build_app())).commands.items():
        yield from (
            commands(command, (name,)) if hasattr(command, "commands") else [(*words, name)]
        )


def test_translate_is_the_first_command_and_each_is_in_a_group(command):
    shown = command("--help").out
    assert re.search(r"^To translate files:\n  translate ", shown, re.MULTILINE)
    assert shown.index("To translate") < shown.index("To train") and "Commands:" not in shown


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_help_begins_with_a_screenful_and_names_no_python_type(command, words):
    ran = command(*words, "--help")
    first = re.search(r"^Options:\n(?:  .*\n)+", ran.out, re.MULTILINE)[0]
    assert ran.code == 0 and len(re.findall(r"^  -(?!h)", first, re.MULTILINE)) <= 14
    assert not re.search(r"<bool>|list\[|default: \(|None", ran.out)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--search greedy --beam 8", "--search greedy ignores --beam"),
        ("--samples 8", "--search beam ignores --samples; leave it out, or use --search mbr"),
        ("--temperature 0.5", "use --search sample"),
        ("--search mbr --max-gap 2", "ignores --max-gap"),
        ("--budget 10", "use --search exact"),
        ("--reward 1", "--rank length ignores --reward"),
        ("--rank bp --alpha 1", "--rank bp ignores --alpha"),
    ],
)
def test_an_option_that_the_search_ignores_is_refused(command, words, message):
    ran = command("translate", "--from", "en", "--to", "de", *words.split())
    assert ran.code == 2 and message in ran.err
