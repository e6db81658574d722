"""A decoder-only language model on this machine."""

from dataclasses import replace
from functools import cached_property

from babel import Locale, UnknownLocaleError

from unabridged.search.driver import Task
from unabridged.search.options import SearchOptions
from unabridged.text.languages import Language
from unabridged.translate.backends.base import Draft, Query
from unabridged.translate.backends.neural import Neural
from unabridged.translate.backends.replies import is_refusal, translation_in


class Causal(Neural):
    """Searched as any network is. What it writes is a reply, which may hold more than was asked."""

    knows_its_doubts = False

    def search(self, query: Query) -> Task[list[Draft]]:
        options, text = query.options, query.source
        given = options.part(SearchOptions).given()
        if options.nbest == 1 and given.keys() <= {"nbest", "min_ratio", "max_ratio"}:
            # A beam costs several times as much, and lowered the BLEU of the model that we tried.
            options = options.replace(beam=1)
        if "max_ratio" not in given:
            options = options.replace(max_ratio=options.max_ratio * self._fertility)
        drafts = []
        for draft in (yield from super().search(replace(query, options=options))):
            found = draft.text
            if not (options.bare or query.prefix):
                found = translation_in(found, text, "", self.target)
                if is_refusal(found, text, self.target):
                    found, draft = text, draft._replace(flags=("failed",))
                elif draft.text.partition(found)[2].lstrip(' "”*').startswith("\n"):
                    # The limit on length has cut only the chatter after the translation.
                    draft = draft._replace(flags=tuple(set(draft.flags) - {"cut_off"}))
            drafts.append(draft._replace(text=" ".join(found.splitlines())))
        return drafts

    @cached_property
    def _fertility(self) -> float:
        """How many more tokens the target language takes, since some are spelled byte by byte."""
        source, target = map(self._tokens_a_name, (self.source, self.target))
        return max(1.0, target / source) if source and target else 1.0

    def _tokens_a_name(self, language: Language) -> float | None:
        """The names of the world's countries are a text that we have in every language."""
        try:
            names = list(Locale(language.code).territories.values())
        except UnknownLocaleError:
            return None
        return len(self.model.vocabulary.encode_target(" ".join(names))) / max(1, len(names))
