"""A client of an OpenAI-compatible chat API, which waits out a busy server and counts tokens."""

import email.utils
import logging
import os
import random
import threading
import time
from collections import Counter
from typing import Any, NamedTuple

import httpx

from unabridged.errors import ConfigError, ModelError, RunError

KEY_VARIABLE = "UNABRIDGED_API_KEY"

_ATTEMPTS = 5
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 300.0
_CONNECT_SECONDS = 10
# After so many failed requests in a row, the server is taken to be down.
_MOST_FAILURES = 40
_REASONS_NAMED = 5
_PASSING = {408, 409, 425, 429}


class Completion(NamedTuple):
    text: str
    finish_reason: str
    reasoned: bool = False
    """Whether the server put thoughts aside, which count against the limit on tokens."""


class ChatClient:
    """The key goes to the endpoint alone: no redirect is followed, and no error repeats it."""

    def __init__(self, endpoint: str, model: str, concurrency: int, timeout: float) -> None:
        url = _parsed(endpoint)
        self.address = str(url.copy_with(userinfo=b"", query=None))
        self.usage: Counter[str] = Counter()
        self._url = url.copy_with(path=url.path + "/chat/completions")
        self._model, self._key = model, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError(f"{KEY_VARIABLE} holds a character that no key has; set it again")
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            limits=httpx.Limits(max_connections=concurrency, max_keepalive_connections=concurrency),
            # A proxy could read plain HTTP, and the key with it.
            trust_env=url.scheme == "https",
        )
        self._slots = threading.Semaphore(concurrency)
        self._lock = threading.Lock()
        self._not_before, self._failures = 0.0, 0
        self._reasons: set[str] = set()
        self._refused: set[str] = set()
        """Settings that this server does not take, as those of reasoning models do not."""

    def complete(self, messages: list[dict[str, str]], **settings: Any) -> Completion | None:
        """None if this request keeps failing. A fault that every request would meet is raised."""
        reason, reached = "", False
        for attempt in range(_ATTEMPTS):
            try:
                response = self._post(messages, settings)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                reason = str(error) or "no answer"
            except httpx.HTTPError as error:
                reason, reached = type(error).__name__, True
            else:
                reason, reached = self._explain(response), True
                if completion := self._read(response):
                    return completion
                if not self._may_pass(response, settings):
                    break
            if attempt + 1 < _ATTEMPTS:
                time.sleep(_FIRST_WAIT * 2**attempt * random.uniform(0.5, 1))
        with self._lock:
            self._failures += 1
        if not reached or self._failures >= _MOST_FAILURES:
            raise RunError(f"{self.address} fails ({reason}); check --endpoint and the server")
        if reason not in self._reasons and len(self._reasons) < _REASONS_NAMED:
            self._reasons.add(reason)
            message = "warning: a request to %s failed (%s)"
            logging.getLogger("unabridged").warning(message, self.address, reason)
        return None

    def _post(self, messages: list[dict[str, str]], settings: dict[str, Any]) -> httpx.Response:
        body = {name: value for name, value in settings.items() if name not in self._refused}
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = settings["max_tokens"]
        with self._slots:
            time.sleep(max(0.0, self._not_before - time.monotonic()))
            return self._http.post(
                self._url, json={"model": self._model, "messages": messages, **body}
            )

    def _read(self, response: httpx.Response) -> Completion | None:
        try:
            answer = response.raise_for_status().json()
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            message = choice["message"]
            text = (message.get("content") or "").replace("\0", "").encode(errors="replace")
            tokens = {key: int(usage.get(f"{key}_tokens") or 0) for key in ("prompt", "completion")}
        except (httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError):
            return None
        with self._lock:
            self._failures = 0
            self.usage.update(tokens, requests=1)
        reasoned = bool(message.get("reasoning") or message.get("reasoning_content") or not text)
        return Completion(text.decode(), str(choice.get("finish_reason") or "stop"), reasoned)

    def _may_pass(self, response: httpx.Response, settings: dict[str, Any]) -> bool:
        """Whether the same request may yet succeed."""
        status, reason = response.status_code, self._explain(response)
        if status in (401, 402, 403):
            raise ModelError(f"{self.address} refused us ({reason}); check {KEY_VARIABLE}")
        if status in (404, 405) or response.is_redirect:
            raise ModelError(
                f"{self.address} has no chat API or no model {self._model} ({reason}); "
                "check --model, and --endpoint, which mostly ends in /v1"
            )
        if status in (400, 422):
            named = {name for name in settings if f"'{name}'" in response.text}
            self._refused |= named
            return bool(named)
        if (wait := _retry_after(response)) > _LONGEST_WAIT:
            raise RunError(f"{self.address} asks for a wait of {wait:.0f} s; repeat the job later")
        self._not_before = max(self._not_before, time.monotonic() + wait)
        return status in _PASSING or not response.is_client_error

    def _explain(self, response: httpx.Response) -> str:
        """A server's complaint about a key often quotes a part of it, so it is not passed on."""
        status = response.status_code
        said = "" if status in (401, 403) else " ".join(response.text.split())
        said = said.replace(self._key, "[key]") if self._key else said
        return f"HTTP {status} {''.join(filter(str.isprintable, said[:200]))}".strip()


def _parsed(endpoint: str) -> httpx.URL:
    try:
        url = httpx.URL(endpoint.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ConfigError("--endpoint is no address; write it as http://127.0.0.1:8080/v1")
    if url.userinfo:
        raise ConfigError(f"--endpoint may not hold a password; put the key in {KEY_VARIABLE}")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions"))


def _retry_after(response: httpx.Response) -> float:
    """In seconds. The header gives a number of them, or a date."""
    value = response.headers.get("Retry-After", "0").strip()
    try:
        if value.replace(".", "", 1).isdecimal():
            return float(value)
        return email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0.0
