"""The prompts that ask a language model, or a T5, for a translation."""

import re
from typing import NamedTuple

from unabridged.errors import ConfigError
from unabridged.text.languages import Language

_FIELD = re.compile(r"\{(text|source|target|code)\}")


class Prompt(NamedTuple):
    template: str
    chat: bool = True
    """False for a model that was trained on the bare text, whatever chat template it ships."""

    def around(self, source: Language, target: Language) -> tuple[str, str]:
        """What stands before and after the text, which is never read as a template."""
        values = {"source": source.full_name, "target": target.full_name, "code": target.code}
        parts = self.template.split("{text}")
        before, after = (_FIELD.sub(lambda field: values[field[1]], part) for part in parts)
        return before, after


CHAT = Prompt(
    "Translate this {source} text into {target}. Reply with the translation only.\n\n"
    "{source}: {text}\n{target}:"
)
COMPLETION = Prompt("Translate this from {source} to {target}:\n{source}: {text}\n{target}:", False)
T5 = Prompt("translate {source} to {target}: {text}", False)
# Models for translation do best with the prompt that they were trained on.
_BY_NAME = {
    "seed-x": Prompt(
        "Translate the following {source} sentence into {target}:\n{text} <{code}>", False
    ),
    "gemmax2|milmmt|alma": COMPLETION,
    "hunyuan-mt": Prompt(
        "Translate the following segment into {target}, without additional explanation.\n\n{text}"
    ),
    "tower": Prompt(
        "Translate the following {source} source text to {target}:\n{source}: {text}\n{target}: "
    ),
}


def prompt_for(model: str, given: str | None, usual: Prompt = CHAT) -> Prompt:
    """The user's template, or else the one that the model's family knows."""
    name = re.split(r"[/\\]", model.rstrip("/\\"))[-1].lower()
    known = (one for family, one in _BY_NAME.items() if re.search(rf"(?<![a-z])(?:{family})", name))
    prompt = next(known, usual)
    if given is None:
        return prompt
    if given.count("{text}") != 1:
        raise ConfigError("--prompt must hold {text} once, and may use {source} and {target}")
    return prompt._replace(template=given)
