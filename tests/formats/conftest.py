from pathlib import Path

import pytest
import regex
from backends import Scripted

from unabridged import Translator
from unabridged.formats import FileOptions, Target, open_document, translate_segments
from unabridged.text.spans import find_spans


class Fake(Translator):
    """A translator whose backend applies a function to each sentence."""

    def __init__(self, change=str, target="de"):
        super().__init__(Scripted(change, target=target))
        self.asked = []
        """The texts that it was given, as their formats masked them."""

    def translate_inputs(self, inputs, *rest, **more):
        self.asked += [one.mask.text if one.mask else one.text for one in inputs]
        return super().translate_inputs(inputs, *rest, **more)

    def open(self, name, data, **options):
        data = data.encode() if isinstance(data, str) else data
        return open_document(name, data, self.source, self.target, FileOptions(**options))

    def file(self, name, data, **options):
        """The translated file, as text if it was given as text."""
        document = self.open(name, data, **options)
        wanted = [one for one in document.segments if one.translation is None]
        done = iter(translate_segments(self, wanted))
        targets = [
            None
            if one.translation is not None
            else Target((new := next(done)).text, False, new.flags)
            for one in document.segments
        ]
        written = document.render(targets)
        return written.decode() if isinstance(data, str) else written


def shout(text):
    """Capitals, but for what a real translator protects."""
    kept = {place for span in find_spans(text) for place in range(span.start, span.end)}
    return "".join(sign if place in kept else sign.upper() for place, sign in enumerate(text))


def backwards(text):
    return regex.sub(r"[^\n\t.]+", lambda part: " ".join(part[0].split(" ")[::-1]), text)


@pytest.fixture
def fake():
    return Fake


@pytest.fixture
def loud():
    return Fake(shout)


@pytest.fixture
def reverser():
    return Fake(backwards)


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples" / "files"


@pytest.fixture
def run(command, loud, monkeypatch, tmp_path):
    """The `translate` command in a folder of its own, with a model that shouts."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Translator, "load", lambda *_, **__: loud)

    def translate(*words):
        loud.asked.clear()
        return command("translate", "--from", "en", "--to", "de", *words)

    return translate
