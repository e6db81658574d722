"""A language model behind an OpenAI-compatible server.

Each request holds one sentence, so no line can be dropped, merged with another or shifted.
"""

import hashlib
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from unabridged.errors import ConfigError
from unabridged.model.prompts import prompt_for
from unabridged.search.options import SearchOptions
from unabridged.text.languages import Language
from unabridged.text.output import is_stream
from unabridged.translate.backends.base import Backend, Draft, Query
from unabridged.translate.backends.chat_client import ChatClient
from unabridged.translate.backends.journal import Journal, journal_of
from unabridged.translate.backends.prefixes import after_prefix
from unabridged.translate.backends.replies import is_refusal, translation_in
from unabridged.translate.options import ContextOptions, LanguageModelOptions, TranslateOptions

_CONTEXT_SENTENCES = 2
_SECOND_TRY_TEMPERATURE = 0.6
# Every candidate is a request to pay for.
_MOST_CANDIDATES = 2
# A reply may have so many tokens for each of its source's, and so many more, before it is cut.
_TOKENS_FOR_EACH, _SPARE_TOKENS, _TOKENS_FOR_THOUGHTS = 6, 96, 8192
# The last two come from vLLM and OpenRouter, with the text up to the fault.
_UNFINISHED = {"length", "content_filter", "abort", "error"}
_SEARCH_OPTIONS = {"search", "nbest", "temperature", "seed"}
# No-break and ideographic spaces are part of the translation.
_BREAKS = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]+")


class _NoAnswer(Exception):
    """Raised rather than returned, so that no cache keeps it."""


class Endpoint(Backend):
    reads_sources_alone = True

    def __init__(
        self, name: str, source: Language, target: Language, options: LanguageModelOptions
    ) -> None:
        assert options.endpoint
        super().__init__(name, source, target)
        self.threads = options.concurrency
        self.client = ChatClient(options.endpoint, name, options.concurrency, options.timeout)
        self.usage = self.client.usage
        self._before, self._after = prompt_for(name, options.prompt).around(source, target)
        self._journals: list[Journal] = []
        self._thinks = False
        # While a person types, one sentence is asked for again and again with a longer prefix.
        self._answer_once = lru_cache(maxsize=64)(self._answer)

    def check_options(self, options: TranslateOptions) -> None:
        given = options.part(SearchOptions).given().keys() - _SEARCH_OPTIONS
        refused = [f"--{name.replace('_', '-')}" for name in sorted(given)]
        refused += [f"--search {options.search}"] * (options.search in ("exact", "mbr"))
        trained = options.context not in (None, "none", "prefix")
        refused += [f"--context {options.context}"] * trained
        if refused:
            raise ConfigError(f"an endpoint cannot follow {refused[0]}; leave it out")

    def context_sentences(self, options: ContextOptions) -> int:
        return 0 if options.context == "none" else options.context_sentences or _CONTEXT_SENTENCES

    def widened(self, options: TranslateOptions, count: int) -> TranslateOptions:
        nbest = max(options.nbest, min(count, _MOST_CANDIDATES))
        return options.replace(
            search="sample", nbest=nbest, temperature=_SECOND_TRY_TEMPERATURE, seed=options.seed + 1
        )

    def translate(self, query: Query) -> list[Draft]:
        drafts = [self._draft(query, rank) for rank in range(1 if query.again else query.wanted)]
        distinct = list({draft.text: draft for draft in drafts if not draft.flags}.values())
        return (after_prefix(query.prefix, distinct) if query.prefix else distinct) or drafts[:1]

    @property
    def fingerprint(self) -> str:
        return repr((self.name, str(self.source), str(self.target), self._before, self._after))

    @contextmanager
    def working_on(self, output: Path | None) -> Iterator[None]:
        usage = self.usage.copy()
        try:
            with self._journalled(output):
                yield
        finally:
            if used := self.usage - usage:
                counts = (f"{used[name]:,}" for name in ("requests", "prompt", "completion"))
                message = "%s: %s requests, %s prompt tokens and %s completion tokens."
                logging.getLogger("unabridged").info(message, self.name, *counts)

    @contextmanager
    def _journalled(self, output: Path | None) -> Iterator[None]:
        if output is None or is_stream(output):
            yield
            return
        with journal_of(output) as journal:
            self._journals.append(journal)
            try:
                yield
            finally:
                self._journals.remove(journal)

    def _draft(self, query: Query, rank: int) -> Draft:
        """The first draft is the model's most probable, unless samples were asked for."""
        options, text = query.options, query.source
        temperature = _SECOND_TRY_TEMPERATURE if rank or query.again else 0.0
        settings = {
            "temperature": options.temperature if options.search == "sample" else temperature,
            "max_tokens": (_TOKENS_FOR_EACH * self.count(text) + _SPARE_TOKENS) * (1 + query.again),
        }
        if settings["temperature"]:
            settings["seed"] = 1000 * options.seed + 2 * rank + query.again
        request = json.dumps([self._messages(query), settings])
        answer = self._answer_once if query.prefix else self._answer
        try:
            return Draft(answer(request, text, options.bare))
        except _NoAnswer:
            return Draft(text, flags=("failed",))

    def _answer(self, request: str, text: str, bare: bool) -> str:
        """The translation in a reply. Only a reply that holds one goes into the journal."""
        key = hashlib.sha256(f"{self.name} {request}".encode()).hexdigest()[:32]
        journals = list(self._journals)
        known = next((one.replies[key] for one in journals if key in one.replies), None)
        reply = known or self._reply(request)
        found = reply if bare else translation_in(reply, text, self._asking(text), self.target)
        if not found.strip() or is_refusal(found, text, self.target):
            raise _NoAnswer
        for journal in () if known else journals:
            journal.add(key, reply)
        return _BREAKS.sub(" ", found.strip())

    def _reply(self, request: str) -> str:
        """Empty unless the model came to its own end."""
        messages, settings = json.loads(request)
        thinks = self._thinks
        settings["max_tokens"] += _TOKENS_FOR_THOUGHTS * thinks
        if (done := self.client.complete(messages, **settings)) is None:
            for journal in list(self._journals):
                journal.complete = False
            return ""
        if (
            done.finish_reason == "length"
            and not thinks
            and (done.reasoned or "<think" in done.text)
        ):
            self._thinks = True
            return self._reply(request)
        return "" if done.finish_reason in _UNFINISHED else done.text

    def _messages(self, query: Query) -> list[dict[str, str]]:
        """Near matches and earlier sentences are shown as turns that the model has answered."""
        notes = []
        if query.terms:
            terms = "\n".join(f"{term} = {wanted}" for term, wanted in dict.fromkeys(query.terms))
            notes.append(f"Always translate these terms so:\n{terms}")
        if untranslated := [text.strip() for text, own in query.history if not own]:
            notes.append(f"For context only, the document so far reads:\n{' '.join(untranslated)}")
        messages = [{"role": "system", "content": "\n\n".join(notes)}] if notes else []
        examples = [*(match[:2] for match in reversed(query.matches)), *query.history]
        for text, translation in examples:
            if translation:
                messages.append({"role": "user", "content": self._asking(text.strip())})
                messages.append({"role": "assistant", "content": translation.strip()})
        return [*messages, {"role": "user", "content": self._asking(query.source)}]

    def _asking(self, text: str) -> str:
        return self._before + text + self._after
