"""A server around a backend and an estimator that need no model."""

import asyncio
import json
import re
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
from starlette.responses import Response

from unabridged import Translator
from unabridged.quality.estimate import Estimate
from unabridged.serve.app import create_app
from unabridged.serve.http import listening
from unabridged.serve.http.access import Access
from unabridged.serve.options import Limits, ServeOptions
from unabridged.serve.pairs import PairModel, ServedPairs
from unabridged.serve.service import Service
from unabridged.serve.store.database import Database
from unabridged.text.languages import Language
from unabridged.translate.backends.base import Backend, Draft
from unabridged.translate.options import AidOptions, TranslateOptions, TranslatorOptions

PAIRS = ("en de", "en fr", "en ar", "zh en")
WORDS = {"ferry": "Fähre", "late": "spät", "gate": "Tor", "open": "offen", "is": "ist"}


class WordForWord(Backend):
    """Swaps the words that it knows. Its "weights" are the words that corrections taught it."""

    def __init__(self, model, go):
        super().__init__("fake", model.source, model.target)
        self.go, self.words, self.lessons, self.adapter = go, dict(WORDS), [], self
        self.asked = []

    def run(self, tasks):
        assert self.go.wait(120)
        super().run(tasks)

    def translate(self, query):
        self.asked.append(query.source)
        if query.source == "explode":
            raise ZeroDivisionError
        whole = re.sub(r"\w+", lambda word: self.words.get(word[0], word[0]), query.source)
        if typed := query.prefix.split():
            whole = " ".join(typed + whole.split()[len(typed) :])
        texts = [whole, *(f"{whole} ({number})" for number in range(2, query.wanted + 1))]
        return [Draft(text, -1.0, flags=("short",) * ("brief" in query.source)) for text in texts]

    def learn(self, pairs, rate):
        for pair in pairs:
            self.lessons.append(pair[0])
            self.words |= zip(*(re.findall(r"\w+", one) for one in pair), strict=False)

    def reset(self):
        self.words = dict(WORDS)

    def save_adaptation(self, path, memory):
        path.write_text(json.dumps(self.words))

    def load_adaptation(self, path, memory):
        self.words = json.loads(path.read_text())


@dataclass(frozen=True)
class Spotter:
    """An estimator to which "dropped" is an omission and "odd" is suspect."""

    source: Language | None = None
    target: Language | None = None

    def stream(self, pairs):
        for source, translation in pairs:
            if "unjudgeable" in source:
                raise ZeroDivisionError
            omitted = [found.span() for found in re.finditer("dropped", source)]
            suspect = [found.span() for found in re.finditer("odd", translation)]
            yield Estimate(
                quality=30 if omitted else 60 if suspect else 95,
                fidelity=1,
                omission=0,
                hallucination=0,
                omitted=omitted,
                suspect=suspect,
                flags=["omission"] * bool(omitted),
            )


class Server(httpx.Client):
    """A running server, and a client of it."""

    def __init__(
        self, store, keys=(), hosts=(), estimator=Spotter, port=0, pairs=PAIRS, delay=0, **options
    ):
        self.delay, self.saves, self.requests = delay, "work", []
        self._backend = options.pop("backend", None)
        self.go, self.loaded = threading.Event(), []
        self.go.set()
        limits = Limits(**{k: options.pop(k) for k in Limits.model_fields.keys() & options.keys()})
        aids = AidOptions(memory=options.pop("memory", None))
        offers = ServedPairs.of(
            PairModel("fake", *map(Language.parse, pair.split())) for pair in pairs
        )
        self.database = Database(store)
        self.service = Service(
            offers,
            self._load,
            estimator,
            self.database,
            Access(keys, frozenset(hosts)),
            ServeOptions(**options),
            limits,
            TranslateOptions(),
            aids,
        )
        bound = listening.bind("127.0.0.1", port)
        bound.listen()
        self.url, self.port = listening.address_of(bound), bound.getsockname()[1]
        self._server = listening.server_of(self._unreliable(create_app(self.service)))
        self._thread = threading.Thread(target=self._server.run, args=([bound],))
        self._thread.start()
        super().__init__(base_url=self.url, timeout=120, trust_env=False, verify=False)

    def _unreliable(self, app):
        """A browser's requests take `delay` longer.

        Its `saves` "work", "fail", go "unheard", or are "misrouted" by a proxy.
        """

        async def unheard(_):
            pass

        async def wrapped(scope, receive, send):
            if b"Chrome" not in dict(scope.get("headers", ())).get(b"user-agent", b""):
                return await app(scope, receive, send)
            self.requests.append((scope["method"], scope["path"]))
            await asyncio.sleep(self.delay)
            saves = self.saves if scope["method"] == "PUT" else "work"
            if saves in ("work", "unheard"):
                await app(scope, receive, send if saves == "work" else unheard)
            if saves != "work":
                status = 404 if saves == "misrouted" else 503
                await Response(status_code=status)(scope, receive, send)
            return None

        return wrapped

    def _load(self, model, aids):
        self.loaded.append(self._backend or WordForWord(model, self.go))
        return Translator(self.loaded[-1], TranslatorOptions(**aids.given()))

    def stop(self):
        self.go.set()
        self.close()
        self._server.should_exit = True
        self._thread.join()
        self.database.close()

    def translate(self, q, source="en", target="de", headers=None, **more):
        fields = {"q": q, "source": source, "target": target, **more}
        return self.post("/translate", json=fields, headers=headers)

    def upload(self, content, name="text.txt", route="/api/documents", translation=None, **fields):
        files = {"file": (name, content)} | ({"translation": translation} if translation else {})
        data = {"source": "en", "target": "de"} | fields
        return self.post(route, data=data, files=files)

    def document(self, content, name="text.txt", **fields):
        """The path of a new document, once it is translated."""
        added = self.upload(content, name, **fields)
        assert added.status_code == 201, added.text
        self.settled(path := f"/api/documents/{added.json()['id']}")
        return path

    def settled(self, path):
        """The document's entries, once no work on it is left."""

        def rested():
            answer = self.get(path).json()
            busy = any(answer["document"][key] for key in ("due", "unjudged", "learning"))
            return not busy and answer["entries"]

        return until(rested)

    def texts(self, path):
        return [entry["text"] for entry in self.settled(path)]

    def save(self, path, number, text, version=0, accept=True):
        edit = {"text": text, "version": version, "accept": accept}
        return self.put(f"{path}/segments/{number}", json=edit)


def until(condition, pause=0.01):
    for _ in range(int(60 / pause)):
        if found := condition():
            return found
        time.sleep(pause)
    raise TimeoutError


if __name__ == "__main__":
    print(Server(Path(sys.argv[1])).url, flush=True)
    threading.Event().wait()
