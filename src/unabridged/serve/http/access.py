"""Who may do what: API keys, and keeping other websites away from stored work.

A page from anywhere may call the public API, as it may LibreTranslate's. But what the server has
learned is stored work too, so such an outsider is answered by a model that has learned nothing.
"""

import hmac
import ipaddress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from unabridged.errors import ConfigError, InputError
from unabridged.serve.http.errors import Forbidden, Refusal
from unabridged.text.lines import read_lines


@dataclass(frozen=True)
class Access:
    keys: tuple[str, ...] = ()
    hosts: frozenset[str] = frozenset()
    """The names, in small letters, that the operator vouches for."""

    def admit(self, headers: Headers, key: str | None = None) -> bool:
        """Check the key, if keys are in use, and say whether the caller may touch stored work."""
        if not self.keys:
            return self._objection(headers) is None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        key = key or (token.strip() if scheme.lower() == "bearer" else None)
        if not key:
            raise Refusal("Please contact the server operator to get an API key")
        given = key.encode(errors="replace")
        if not any(hmac.compare_digest(given, known.encode()) for known in self.keys):
            raise Forbidden("Invalid API key")
        return True

    def admit_to_store(self, headers: Headers, key: str | None = None) -> None:
        if not self.admit(headers, key):
            raise Forbidden(self._objection(headers))

    def _objection(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        # A stranger's domain can be pointed at this machine, and its pages then count as ours.
        if not self._is_ours(name := _name(f"//{host}")):
            return f"Stored work is not served as {name!r}; start serve with --allow-host for it"
        origin = headers.get("origin", "").lower()
        ours = not origin or origin.partition("://")[2] == host
        # Behind a proxy that rewrites Host, only the origin bears the public name.
        proxied = _name(origin) in self.hosts and _name(origin) != name
        # Browsers name no origin when a page merely embeds or links to an address.
        site = headers.get("sec-fetch-site", "none")
        if not (ours or proxied) or site not in ("none", "same-origin"):
            return "Other websites may not read or change stored work"
        return None

    def _is_ours(self, name: str) -> bool:
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name == "localhost" or name in self.hosts
        return True


def read_keys(path: Path) -> tuple[str, ...]:
    """One key a line. Blank lines, and those that begin with #, are skipped."""
    keys = []
    for number, line in enumerate(read_lines(path), 1):
        if (key := line.strip()) and not key.startswith("#"):
            if not all("!" <= character <= "~" for character in key):
                raise InputError(
                    f"{path}, line {number}: a key is ASCII without spaces; put one on each line"
                )
            keys.append(key)
    if not keys:
        raise ConfigError(f"{path} holds no keys; add one, or leave out --api-keys")
    return tuple(keys)


def host_names(given: tuple[str, ...]) -> frozenset[str]:
    """Names as people give them: bare, with a port, or as a whole address."""
    return frozenset(_name(one if "//" in one else f"//{one}") for one in given) - {""}


def _name(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""
