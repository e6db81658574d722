"""Whether a checkpoint translates a language pair, and by which tag or task prefix."""

import json
import logging
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from unabridged.errors import ModelError
from unabridged.model import prompts
from unabridged.model.locate import read_json
from unabridged.text.languages import Language

Pair = tuple[Language | None, Language | None]


def both(pair: Pair) -> tuple[Language, Language]:
    source, target = pair
    if source is None or target is None:
        raise ModelError("it does not name one language pair; give both --from and --to")
    return source, target


def tag_for(target: Language, tags: Collection[str]) -> str:
    """The model's own spelling of the language. Another script would be a wrong result."""
    tag = target.best_of(tags)
    if tag is None:
        raise lacks(f"into {target}", tags)
    written = Language.parse(tag)
    asked_script = target.script or target.likely_script != Language(target.code).likely_script
    if asked_script and written.script and written.script != target.likely_script:
        raise lacks(f"into {target}", [tag])
    note_variety(target, written)
    return tag


@cache
def note_variety(asked: Language, written: Language) -> None:
    """Say once that the model cannot be asked for this variety of its language."""
    usual = (None, written.likely_region)
    if asked.likely_script != written.likely_script or asked.region not in usual:
        logging.getLogger("unabridged").warning(
            "warning: the model cannot be asked for %s, and writes its usual %s",
            asked.full_name,
            written.name,
        )


def task_prefixes(config: dict[str, Any]) -> dict[str, str]:
    """The translation tasks that a T5 lists, such as `en to de`, with their prefixes."""
    return {
        task.removeprefix("translation_").replace("_to_", " to "): settings.get("prefix", "")
        for task, settings in (config.get("task_specific_params") or {}).items()
        if task.startswith("translation_")
    }


def task_prefix(config: dict[str, Any], source: Language, target: Language) -> str:
    usual = prompts.T5.around(Language(source.code), Language(target.code))[0]
    return task_prefixes(config).get(f"{source.code} to {target.code}", usual)


def first_task(folder: Path) -> Pair:
    """The first pair that a T5 checkpoint lists. It stays open if there is no such list."""
    tasks = task_prefixes(read_json(folder / "config.json"))
    source, _, target = next(iter(tasks), "").partition(" to ")
    return Language.find(source), Language.find(target)


def check_task(folder: Path, source: Language, target: Language) -> None:
    """The first T5 learned only the pairs that it lists. Flan-T5 has that list, but knows more."""
    config = read_json(folder / "config.json")
    tasks, wanted = task_prefixes(config), f"{source.code} to {target.code}"
    if tasks and wanted not in tasks and config.get("feed_forward_proj", "relu") == "relu":
        raise ModelError(f"{lacks(wanted, tasks)}, give a --prompt, or teach it with train --init")


def list_task(folder: Path, source: Language, target: Language) -> None:
    """Add the pair that a T5 was taught to those that it lists."""
    config = read_json(folder / "config.json")
    if (tasks := task_prefixes(config)) and f"{source.code} to {target.code}" not in tasks:
        task = {"prefix": task_prefix(config, source, target)}
        config["task_specific_params"][f"translation_{source.code}_to_{target.code}"] = task
        (folder / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")


def lacks(wanted: str, known: Iterable[str]) -> ModelError:
    names = sorted(known)
    listed = ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
    return ModelError(f"it does not translate {wanted}; it has {listed}. Choose another --model")
