"""A backend that is new to the project works everywhere, and every caller gives the same bytes."""

import re
from contextlib import contextmanager

import pytest
from format_samples import SAMPLES
from serve.fakes import Server

from unabridged import Glossary, ModelError, Translator, translate_file
from unabridged.formats.opening import output_name
from unabridged.text.languages import Language
from unabridged.translate.backends import loading
from unabridged.translate.backends.base import Backend, Draft


class Vowels(Backend):
    """Shifts every vowel of a word in small letters, and marks a sentence that has context."""

    def __init__(self):
        super().__init__("vowels", Language("en"), Language("de"))

    def context_sentences(self, options):
        return 1

    def translate(self, query):
        def shifted(word):
            return dict(query.terms).get(word[0]) or word[0].translate(
                str.maketrans("aeiou", "eioua")
            )

        text = re.sub(r"\b[A-Z]?[a-z]+\b", shifted, query.source)
        return [Draft(text.replace("i", "ü", len(query.history)))]


@contextmanager
def serving(tmp_path, monkeypatch):
    monkeypatch.setattr(Server, "_load", lambda *_: Translator(Vowels()))
    server = Server(tmp_path / "store.sqlite", pairs=["en de"])
    try:
        yield server
    finally:
        server.stop()


def test_a_new_backend_has_splitting_masking_terms_and_memory():
    translator = Translator(Vowels())
    translator.glossary = Glossary({"ferry": "Fähre"})
    translator.learn("We can wait.", "Wir können warten.")
    [found] = translator.translate(["The ferry is at {place}. We can wait."])
    assert (found.text, found.flags) == ("Thi Fähre os et {place}. Wir können warten.", ())
    assert found.log_prob is None
    with pytest.raises(ModelError, match="needs a neural model"):
        translator.score(["a"], ["b"])


def test_a_new_backend_is_served_and_its_corrections_are_remembered(tmp_path, monkeypatch):
    with serving(tmp_path, monkeypatch) as server:
        assert server.translate("Late boat.").json()["translatedText"] == "Leti buet."
        path = server.document(b"Late boat.\n")
        assert server.save(path, 0, "Spätes Boot.").status_code == 200
        assert server.translate("Late boat.").json()["translatedText"] == "Spätes Boot."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, serving(tmp_path_factory.mktemp("s"), patch) as one:
        yield one


@pytest.mark.parametrize("suffix", SAMPLES)
def test_the_command_python_and_the_server_give_the_same_bytes(
    suffix, server, command, tmp_path, monkeypatch
):
    monkeypatch.setattr(loading, "_load", lambda *_: Vowels())
    sample = SAMPLES[suffix]
    (source := tmp_path / f"in{suffix}").write_bytes(data := sample.data())
    by_command, by_python = (
        tmp_path / output_name(name + suffix) for name in ("command", "python")
    )
    columns = {"columns": ",".join(sample.columns)} if sample.columns else {}
    words = ["--model", "vowels", "--from", "en", "--to", "de", "-o", by_command]
    assert (
        command("translate", source, *words, *(f"--{k}={v}" for k, v in columns.items())).code == 0
    )
    translate_file(Translator(Vowels()), source, by_python, columns=sample.columns)
    answer = server.upload(data, source.name, "/translate_file", **columns).json()
    served = server.get(answer["translatedFileUrl"]).content
    assert by_command.read_bytes() == by_python.read_bytes() == served != data
