"""The language pairs that the server offers, and the codes by which clients ask for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from unabridged.errors import ConfigError, ModelError
from unabridged.model.defaults import announce, default_steps
from unabridged.model.locate import MANIFEST, locate_settings, read_json
from unabridged.serve.http.errors import Refusal
from unabridged.serve.store.records import LanguagePair
from unabridged.text.languages import Language

_LIBRETRANSLATE_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}
_LONGEST_CODE = 40


class PairModel(NamedTuple):
    model: str | None
    """None for the two default models of a pivot."""
    source: Language
    target: Language


@dataclass(frozen=True)
class ServedPairs:
    by_pair: dict[LanguagePair, PairModel]

    @classmethod
    def of(cls, served: Iterable[PairModel]) -> "ServedPairs":
        """Where several models have a pair, the first serves it."""
        served = list(served)
        codes = _codes({language for one in served for language in one[1:]})
        by_pair: dict[LanguagePair, PairModel] = {}
        for one in served:
            by_pair.setdefault(LanguagePair(codes[one.source], codes[one.target]), one)
        return cls(by_pair)

    @property
    def first(self) -> LanguagePair:
        return next(iter(self.by_pair))

    @cached_property
    def targets(self) -> dict[str, list[str]]:
        """Every language, with those into which it can be translated."""
        targets: dict[str, list[str]] = {code: [] for pair in self.by_pair for code in pair}
        for source, target in self.by_pair:
            targets[source].append(target)
        return targets

    def sources(self, target: str | None = None) -> list[str]:
        return [code for code, own in self.targets.items() if target in own or (own and not target)]

    def code(self, typed: str) -> str:
        """The server's own code for the language that a client named."""
        typed = typed.strip()[:_LONGEST_CODE]
        if typed in self.targets:
            return typed
        language = Language.find(_LIBRETRANSLATE_CODES.get(typed.lower(), typed))
        if not (code := language and language.best_of(self.targets)):
            raise Refusal(f"{typed} is not supported")
        return code

    def pair(self, source: str, target: str) -> LanguagePair:
        pair = LanguagePair(self.code(source), self.code(target))
        if pair not in self.by_pair:
            source, target = (f"{language_name(code)} ({code})" for code in pair)
            raise Refusal(f"{target} is not available as a target language from {source}")
        return pair


def language_name(code: str) -> str:
    language = Language.parse(code)
    variant = ", ".join(filter(None, (language.script, language.region)))
    variant = {"Hans": "", "Hant": "traditional"}.get(variant, variant)
    return f"{language.name} ({variant})" if variant else language.name


def find_pairs(
    models: Sequence[str], sources: Sequence[str], targets: Sequence[str], remote: bool = False
) -> ServedPairs:
    """What the models can do, narrowed to these languages if any are given. No weights are read."""
    from_any, to_any = ([Language.parse(code) for code in side] for side in (sources, targets))
    asked = [(one, other) for one, other in product(from_any, to_any) if one != other]
    if remote and not (asked and len(models) == 1):
        raise ConfigError("--endpoint needs --from, --to, and its name for one --model")
    if remote:
        return ServedPairs.of(PairModel(models[0], *pair) for pair in asked)
    if not models:
        if not asked:
            raise ConfigError("give a --model, or both --from and --to")
        return ServedPairs.of(PairModel(_default(*pair), *pair) for pair in asked)
    served = []
    for model in models:
        listed = _listed(model)
        pairs = _narrowed(_narrowed(listed, 0, from_any), 1, to_any)
        # Files need not name all that a model can do, so one that is alone may be taken on trust.
        if not pairs and asked and (not listed or (len(models), len(asked)) == (1, 1)):
            pairs = asked
        if not listed and not pairs:
            raise ModelError(f"model {model}: it names no language pair; give --from and --to")
        if not pairs:
            raise ModelError(
                f"model {model}: none of its pairs, such as {listed[0][0]} to {listed[0][1]}, fits "
                "--from and --to; change those, or leave them out"
            )
        served += [PairModel(model, *pair) for pair in pairs]
    return ServedPairs.of(served)


def _default(source: Language, target: Language) -> str | None:
    steps = default_steps(source, target)
    for step in steps:
        announce(step)
    return None if steps[1:] else steps[0].model


def _listed(model: str) -> list[tuple[Language, Language]]:
    from unabridged.model.hf.tokenizer_files import known_pairs, trained_pairs

    try:
        folder = locate_settings(model)
        if not (folder / MANIFEST).exists():
            return known_pairs(folder)
        manifest = read_json(folder / MANIFEST)
        own = Language.parse(manifest["source"]), Language.parse(manifest["target"])
        return list(dict.fromkeys([own, *trained_pairs(folder / "tokenizer")]))
    except ModelError as error:
        raise ModelError(f"model {model}: {error}") from None
    except Exception as error:
        # The libraries that read these files raise plain Exception, among others, for damage.
        raise ModelError(f"model {model}: its files name no languages; get it again") from error


def _narrowed(
    pairs: list[tuple[Language, Language]], side: int, wanted: Sequence[Language]
) -> list[tuple[Language, Language]]:
    known = {str(pair[side]) for pair in pairs}
    chosen = {language.best_of(known) for language in wanted}
    return [pair for pair in pairs if not wanted or str(pair[side]) in chosen]


def _codes(languages: set[Language]) -> dict[Language, str]:
    """The bare code, unless the language comes in several scripts. Chinese always names its own."""
    scripts = Counter(code for code, _ in {(o.code, o.script) for o in languages if o.script})
    codes = {}
    for language in languages:
        if language.code == "zh":
            codes[language] = str(language.best_of(["zh-Hans", "zh-Hant"]))
        elif language.script and scripts[language.code] > 1:
            codes[language] = f"{language.code}-{language.script}"
        else:
            codes[language] = "pt-BR" if str(language) == "pt-BR" else language.code
    return codes
