"""Language codes, as users type them and as models spell them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from babel import Locale
from babel.core import get_global

from unabridged.errors import ConfigError

_UNSPACED = {"zh", "yue", "ja", "th", "lo", "km", "my", "bo"}
# Models use these codes interchangeably.
_COVERED_BY = {"nb": "no"}


@dataclass(frozen=True)
class Language:
    """A language by its shortest ISO 639 code, with its script and region where given."""

    code: str
    script: str | None = None
    region: str | None = None

    @staticmethod
    def parse(text: str) -> "Language":
        """Read `de`, `DE`, `deu`, `de-AT`, `deu_Latn` or `German`."""
        language = Language.find(text)
        if language is None:
            raise ConfigError(f"{text!r} is not a language; use an ISO code such as en, de or zh")
        return language

    @staticmethod
    def find(text: str) -> "Language | None":
        """As `parse`, but None for what names no language."""
        first, *rest = text.strip().lower().replace("-", "_").split("_")
        code = _codes_by_name().get(first, first) if len(first) > 3 else first
        code = get_global("language_aliases").get(code, code).split("_")[0]
        if code in ("und", "mul") or (code not in _names() and code not in _likely()):
            return None
        script = next((part.title() for part in rest if len(part) == 4), None)
        region = next((part.upper() for part in rest if len(part) == 2), None)
        return Language(code, script, region)

    @property
    def name(self) -> str:
        """The English name."""
        return _names().get(self.code, self.code)

    @property
    def spaced(self) -> bool:
        """Whether the language puts spaces between words."""
        return self.code not in _UNSPACED

    def is_like(self, other: "Language") -> bool:
        """Whether the two are one language, script and region aside."""
        return _COVERED_BY.get(self.code, self.code) == _COVERED_BY.get(other.code, other.code)

    def best_of(self, spellings: Iterable[str]) -> str | None:
        """Among a model's own spellings of languages, the one that means this language."""
        likely = _likely().get(f"{self.code}_{self.region}") or _likely().get(self.code, "")
        usual = Language.find(likely) or self
        script = self.script or usual.script
        closeness = {
            spelling: (other.script == script, other.script is None, other.region == self.region)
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
