"""`unabridged serve`, and the server with real models."""

import signal
import subprocess

import httpx
import pytest
from chat_server import ChatServer
from libretranslatepy import LibreTranslateAPI
from running import COMMAND
from serve.fakes import until

from unabridged import Translator
from unabridged.errors import ModelError
from unabridged.serve.http import listening
from unabridged.serve.pairs import find_pairs
from unabridged.serve.store.records import LanguagePair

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


def test_the_command_serves_an_endpoint_counts_its_tokens_and_stops_cleanly(tmp_path):
    endpoint = ChatServer(lambda _: "Öffne das Tor.")
    words = ["serve", "--endpoint", endpoint.url, "--model", "any", "--from", "en", "--to", "de"]
    words += ["--port", "0", "--store", tmp_path / "store"]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "Serving" in line).split()[-1]
            found = LibreTranslateAPI(url).translate("Open the gate.\n\n   \n", "en", "de")
            metrics = httpx.get(f"{url}/metrics", trust_env=False, timeout=60).text
        finally:
            process.send_signal(signal.SIGTERM)
            endpoint.stop()
        assert process.stderr.read().count("\n") == 1, "no warning follows the store's name"
    assert found == "Öffne das Tor.\n\n   \n"
    for kind, each in (("prompt", 10), ("completion", 3)):
        line = f'unabridged_endpoint_tokens_total{{kind="{kind}"}} {each * len(endpoint.asked)}.0'
        assert line in metrics
    assert {path.name for path in tmp_path.iterdir()} - {"store.lock"} == {"store"}


def test_a_real_model_completes_a_half_typed_word(start, t5_small):
    server = start(backend=t5_small.backend, adapt=False)
    path = server.document(b"The ferry is late.")
    rest = server.post(f"{path}/segments/0/complete", json={"prefix": "Die Fäh"})
    assert rest.json()["completion"].startswith("re ")


def test_a_real_network_s_adapted_weights_are_stored(start, checkpoint):
    backend = Translator.load(checkpoint("opus-mt"), "en", "de", precision="float32").backend
    server = start(backend=backend)
    server.post("/suggest", data={"q": "gate", "s": "Tor", "source": "en", "target": "de"})
    server.translate("gate")
    until(lambda: not server.service.models.is_behind(LanguagePair("en", "de")))
    learned, weights = start().service.store.corrections.adaptation(("en", "de"), "fake")
    assert (learned, len(weights) > 1000) == (1, True)
