"""Taking the translation out of a language model's reply, which may be wrapped in chatter.

Whatever is stripped here must be absent from the source, so that a text which itself begins
"Note:" or stands in quotation marks keeps that. What remains goes through the usual checks.
"""

from functools import cache

import regex
from babel import Locale

from unabridged.text.languages import Language

_WIDELY_WRITTEN = "ar cs de en es fa fr hi id it ja ko nl pl pt ro ru sv th tr uk vi zh"
_THOUGHTS = regex.compile(r"(?is)\A(?:.*</think(?:ing)?>|\s*<think(?:ing)?>.*)")
_THINK_TAG = regex.compile(r"(?i)</?think")
_CHAT_TOKEN = regex.compile(r"<\|[\w▁]{1,30}\|>|</?s>|<(?:start|end)_of_turn>|<eos>|\[/?INST\]")
_FENCE = regex.compile(r"(?s)```[\w-]*\n(.*?)(?:```|\Z)")
_OPENER = regex.compile(r"(?i)(?:sure|certainly|of course|okay|ok|absolutely)\b[^.!:]{0,60}[.!]")
_ABOUT_THE_TASK = regex.compile(r"(?i)\btranslat(?:ion|ed|es)\b")
_NOTE = regex.compile(r"(?i)\s+[(\[]\**(?:note|literally|lit\.|translat)[^()\[\]]*[)\]]\.?\Z")
_NOTE_LINE = regex.compile(r"(?i)[(\[*_]*(?:(?:note|explanation|literally)\**:|let me know\b)")
_LABEL = regex.compile(r"\A\**([^:：]{1,90}?)\**[:：]\**\s+(?=\S)")
_QUOTED = regex.compile(r"(?i)\A.*\btranslat(?:es|ed|ion)\b[^\"“]*[\"“](.+)[\"”]\.?\Z")
_WRAPPERS = "****", "**", "``", '""', "“”", "„“", "«»", "「」"
_REFUSAL = regex.compile(
    r"(?i)\A(?:(?:I'm |I am )?sorry\b.{0,20}|I apologi[sz]e.{0,20}|unfortunately, )?"
    r"(?:as an AI\b|I(?: can't| cannot| won't|(?: am|'m) (?:unable|not able) to) "
    r"(?:help|assist|translate|comply|provide|fulfil))"
)


def translation_in(reply: str, text: str, prompt: str, target: Language) -> str:
    """`text` is what was to be translated, and `prompt` the message that asked for it."""
    if not _THINK_TAG.search(text):
        reply = _THOUGHTS.sub("", reply)
    if not _CHAT_TOKEN.search(text):
        reply = next((part for part in _CHAT_TOKEN.split(reply) if part.strip()), "")
    if "```" not in text and (fenced := _FENCE.search(reply)):
        reply = fenced[1]
    paragraphs = [own.split("\n") for own in regex.split(r"\n\s*\n", reply.strip())]
    echoes = {line.strip() for line in prompt.splitlines()} | {text.strip()}
    many = sum(map(len, paragraphs)) > 1
    kept = [
        [line.strip() for line in lines if not (many and _is_chatter(line.strip(), text, echoes))]
        for lines in paragraphs
    ]
    # One sentence was asked for, so later paragraphs are notes, or other ways to say it.
    lines = next((own for own in kept if own), paragraphs[0][:1])
    return _unwrapped(" ".join(lines).strip(), text.strip(), target)


def is_refusal(reply: str, text: str, target: Language) -> bool:
    """In English it could be a faithful translation, which the checks of meaning must decide."""
    refuses = _REFUSAL.match(reply.replace("’", "'")) and not _REFUSAL.match(text)
    return bool(refuses) and target.code != "en"


def _is_chatter(line: str, text: str, echoes: set[str]) -> bool:
    announces = line.rstrip("*").endswith((":", "：")) and (
        _ABOUT_THE_TASK.search(line) or not text.rstrip().endswith((":", "："))
    )
    comments = _NOTE_LINE.match(line) and not regex.search(r"[:：]", text)
    return bool(line in echoes or announces or comments or _OPENER.fullmatch(line))


def _unwrapped(line: str, text: str, target: Language) -> str:
    if not regex.search(r"[(\[（]", text):
        line = _NOTE.sub("", line)
    if (label := _LABEL.match(line)) and _is_a_label(label[1], text, target):
        line = line[label.end() :]
    if (quoted := _QUOTED.match(line)) and text in line:
        line = quoted[1]
    for marks in _WRAPPERS:
        opening, closing = marks[: len(marks) // 2], marks[len(marks) // 2 :]
        inner = line.removeprefix(opening).removesuffix(closing)
        wrapped = len(inner) == len(line) - len(marks) and closing not in inner
        if wrapped and not regex.match(r"[\p{Quotation_Mark}*`\p{Pd}]", text):
            line = inner.strip()
    return line


def _is_a_label(words: str, text: str, target: Language) -> bool:
    """Where the source has a colon, only the language's bare name is, and only if it has none."""
    first, *rest = regex.split(r"[:：](?!\d)", text.casefold())
    if not rest:
        return bool(_ABOUT_THE_TASK.search(words)) or target.name.lower() in words.lower()
    return words.lower() == target.name.lower() and first.strip() not in _names_of(target.code)


@cache
def _names_of(code: str) -> set[str]:
    """What the most written languages call this one."""
    return {Locale(one).languages.get(code, "").casefold() for one in _WIDELY_WRITTEN.split()}
