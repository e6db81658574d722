"""`unabridged serve` with real models."""

import signal
import subprocess

import httpx
import pytest
from libretranslatepy import LibreTranslateAPI
from running import COMMAND
from serve.fakes import until

from unabridged.errors import ModelError
from unabridged.serve.http import listening
from unabridged.serve.pairs import find_pairs

T5 = "google-t5/t5-small"


def offered(*models, sources=(), targets=()):
    offers = find_pairs([str(model) for model in models], sources, targets)
    return {"-".join(pair): offer.model for pair, offer in offers.by_pair.items()}


def test_a_model_offers_the_pairs_that_it_lists():
    assert list(offered(T5)) == ["en-de", "en-fr", "en-ro"]
    assert list(offered(T5, targets=["French", "RO"])) == ["en-fr", "en-ro"]
    with pytest.raises(ModelError, match="none of its pairs"):
        offered(T5, sources=["de"])


def test_without_a_model_each_pair_gets_opus_mt():
    assert offered(sources=["en", "de"], targets=["en", "de"]) == {
        "en-de": "Helsinki-NLP/opus-mt-en-de",
        "de-en": "Helsinki-NLP/opus-mt-de-en",
    }


@pytest.mark.parametrize("family", ["opus-mt", "m2m-100", "nllb", "mbart-50"])
def test_the_first_model_with_a_pair_serves_it(checkpoint, family):
    folder = str(checkpoint(family))
    assert offered(folder, T5)["en-de"] == folder
    assert offered(T5, folder)["en-de"] == T5


def test_bad_usage_is_told_before_a_model_loads(command, tmp_path):
    with listening.bind("127.0.0.1", 0) as taken:
        taken.listen()
        clash = command("serve", "--model", T5, "--port", taken.getsockname()[1])
    usual = ["serve", "--port", 0, "--store", tmp_path / "store"]
    for ran, message in (
        (clash, "choose another --host or --port"),
        (command(*usual), "give a --model"),
        (command(*usual, "--model", tmp_path / "none"), "no such folder"),
        (command(*usual, "--model", T5, "--glossary", "terms.csv"), "for one language pair"),
    ):
        assert (ran.code, message in ran.err) == (2, True)


def test_a_real_model_translates_learns_and_stops_cleanly(tmp_path):
    words = ["serve", "--model", T5, "--port", "0", "--threads", "1", "--no-estimate"]
    store = ["--store", tmp_path / "store"]
    with subprocess.Popen([*COMMAND, *words, *store], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "Serving" in line).split()[-1]
            client = LibreTranslateAPI(url)
            lines = client.translate("Open the gate.\n\n   \nClose it.\n", "en", "de").split("\n")
            assert ("Tor" in lines[0], lines[1:3], len(lines)) == (True, ["", "   "], 5)
            own = httpx.Client(base_url=url, timeout=60, trust_env=False)
            pair = {"source": "en", "target": "de"}
            text = {"file": ("a.txt", "The ferry is late.\nThe ferry is late.")}
            path = (
                "/api/documents/" + own.post("/api/documents", data=pair, files=text).json()["id"]
            )
            rest = own.post(f"{path}/segments/0/complete", json={"prefix": "Die Fäh"})
            assert rest.json()["completion"].startswith("re ")
            edit = {"text": "Das Boot hat Verspätung.", "version": 0, "accept": True}
            own.put(f"{path}/segments/0", json=edit)
            until(lambda: own.get(path).json()["entries"][1]["text"] == edit["text"])
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.stderr.read().count("\n") == 1, "no warning follows the store's name"
    assert {path.name for path in tmp_path.iterdir()} - {"store.lock"} == {"store"}
