"""Rescoring any backend's n-best lists with a phrase-based model."""

from collections.abc import Callable
from dataclasses import replace

from unabridged.errors import ConfigError
from unabridged.phrase.rescoring import Rescorer
from unabridged.search.driver import Task
from unabridged.translate.backends.base import Draft, Query
from unabridged.translate.options import TranslateOptions

Search = Callable[[Query], Task[list[Draft]]]

_RESCORED = 8
_GAP = 2.0


def rescored(search: Search, rescorer: Rescorer) -> Search:
    def choose(query: Query) -> Task[list[Draft]]:
        drafts = yield from search(replace(query, options=for_rescoring(query.options)))
        bonuses = rescorer.bonuses(query.source, [draft.text for draft in drafts])
        pairs = zip(drafts, bonuses, strict=True)
        drafts = [draft._replace(score=draft.score + bonus) for draft, bonus in pairs]
        return sorted(drafts, key=lambda draft: -draft.score)

    return choose


def for_rescoring(options: TranslateOptions) -> TranslateOptions:
    """A search whose list is long and varied enough to choose from."""
    if options.search != "beam":
        raise ConfigError(f"--rescore needs beam search; leave out --search {options.search}")
    gap = _GAP if options.max_gap is None else options.max_gap
    return options.replace(nbest=max(options.nbest, options.beam, _RESCORED), max_gap=gap)
