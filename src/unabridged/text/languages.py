"""Language codes, as users type them and as models spell them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from babel import Locale
from babel.core import get_global

from unabridged.errors import ConfigError

_UNSPACED = {"zh", "yue", "ja", "th", "lo", "km", "my", "bo"}
# Models use these codes interchangeably.
_COVERED_BY = {"nb": "no", "pbt": "ps", "quy": "qu", "fuv": "ff"}
# Opus-MT's own code, which is none of ISO's.
_PRIVATE_CODES = {"pob": "pt_BR"}
_GETTEXT_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl"}
_REGION = re.compile(r"..|\d{3}")
_RIGHT_TO_LEFT = {"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}


@dataclass(frozen=True)
class Language:
    """A language by its shortest ISO 639 code, with its script and region where given."""

    code: str
    script: str | None = None
    region: str | None = None

    @staticmethod
    def parse(text: str) -> "Language":
        """Read `de`, `DE`, `deu`, `de-AT`, `es-419`, `deu_Latn` or `German`."""
        language = Language.find(text)
        if language is None:
            raise ConfigError(f"{text!r} is not a language; use an ISO code such as en, de or zh")
        return language

    @staticmethod
    def find(text: str) -> "Language | None":
        """As `parse`, but None for what names no language."""
        first, *rest = re.split("[-_@]", text.strip().lower())
        code = _codes_by_name().get(first, first) if len(first) > 3 else first
        # An alias may name a variety, as `prs` is `fa_AF`.
        alias = _PRIVATE_CODES.get(code) or get_global("language_aliases").get(code, code)
        code, *implied = alias.split("_")
        if code in ("und", "mul") or (code not in _names() and code not in _likely()):
            return None
        parts = [_GETTEXT_SCRIPTS.get(part, part) for part in (*rest, *implied)]
        script = next((part.title() for part in parts if len(part) == 4 and part.isalpha()), None)
        region = next((part.upper() for part in parts if _REGION.fullmatch(part)), None)
        return Language(code, script, region)

    @property
    def name(self) -> str:
        """The English name."""
        return _names().get(self.code, self.code)

    @property
    def full_name(self) -> str:
        """With its variety, such as `Portuguese (Brazil)`."""
        english = Locale("en")
        parts = english.scripts.get(self.script), english.territories.get(self.region)
        variety = ", ".join(filter(None, parts))
        return f"{self.name} ({variety})" if variety else self.name

    @property
    def likely_region(self) -> str | None:
        likely = _likely().get(f"{self.code}_{self.script}") or _likely().get(self.code, "")
        return self.region or (Language.find(likely) or self).region

    @property
    def spaced(self) -> bool:
        """Whether the language puts spaces between words."""
        return self.code not in _UNSPACED

    @property
    def likely_script(self) -> str | None:
        """Its script, given or not: `zh-TW` is in `Hant`."""
        likely = _likely().get(f"{self.code}_{self.region}") or _likely().get(self.code, "")
        return self.script or (Language.find(likely) or self).script

    @property
    def right_to_left(self) -> bool:
        return self.likely_script in _RIGHT_TO_LEFT

    @property
    def with_region(self) -> str:
        """As Office names it, with the likeliest region if none is given: `de-DE`."""
        likely = _likely().get(f"{self.code}_{self.script}") or _likely().get(self.code, "")
        region = self.region or (Language.find(likely) or self).region
        usual = self.script == Language(self.code, None, region).likely_script and self.code != "sr"
        return str(Language(self.code, None if usual else self.script, region))

    @property
    def locale(self) -> str:
        """As gettext names it: `pt_BR`, `zh_Hant` or `sr@latin`."""
        modifier = next((f"@{k}" for k, one in _GETTEXT_SCRIPTS.items() if one == self.script), "")
        parts = self.code, None if modifier else self.script, self.region
        return "_".join(filter(None, parts)) + modifier

    def suits(self, other: "Language") -> bool:
        """Whether text in one will do for the other: the same script, and no other region."""
        regions = {self.region, other.region} - {None}
        return (
            self.is_like(other) and self.likely_script == other.likely_script and len(regions) < 2
        )

    def names_beside(self, other: "Language") -> tuple[str, str]:
        """For a message that tells two apart: their names, or their codes if they are alike."""
        return (str(self), str(other)) if self.is_like(other) else (self.name, other.name)

    def is_named_by(self, label: str) -> bool:
        """Whether a file's label of its language is right, and says no less than this does."""
        other = Language.find(label)
        return bool(other and self.suits(other) and self.region in (None, other.region))

    def is_like(self, other: "Language") -> bool:
        """Whether the two are one language, script and region aside."""
        return _COVERED_BY.get(self.code, self.code) == _COVERED_BY.get(other.code, other.code)

    def best_of(self, spellings: Iterable[str]) -> str | None:
        """Among a model's own spellings of languages, the one that means this language."""
        script = self.likely_script
        closeness = {
            spelling: (
                other.likely_script == script,
                other.region == self.region,
                other.region is None,
                other.script == script,
            )
            for spelling in sorted(spellings, key=len)
            if (other := Language.find(spelling)) and self.is_like(other)
        }
        return max(closeness, key=lambda spelling: closeness[spelling], default=None)

    def __str__(self) -> str:
        return "-".join(part for part in (self.code, self.script, self.region) if part)


@cache
def _names() -> dict[str, str]:
    return dict(Locale("en").languages)


@cache
def _codes_by_name() -> dict[str, str]:
    return {name.lower(): code for code, name in _names().items()}


@cache
def _likely() -> dict[str, str]:
    return dict(get_global("likely_subtags"))
