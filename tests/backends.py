"""A backend that needs no model, so that tests run the real splitting, masking and second tries."""

from unabridged import Translator
from unabridged.text.languages import Language
from unabridged.translate.backends.base import Backend, Draft
from unabridged.translate.options import TranslatorOptions


class Scripted(Backend):
    """Answers with `change(sentence)`: a text, a `Draft`, or a list of them with the best first."""

    def __init__(self, change=str, source="en", target="de", name="scripted"):
        super().__init__(name, Language.parse(source), Language.parse(target))
        self.change, self.queries = change, []

    def context_sentences(self, options):
        return 0 if options.context == "none" else 1

    def translate(self, query):
        self.queries.append(query)
        answer = self.change(query.source)
        answers = answer if isinstance(answer, list) else [answer]
        return [one if isinstance(one, Draft) else Draft(one) for one in answers]


def scripted(change=str, source="en", target="de", **options):
    return Translator(Scripted(change, source, target), TranslatorOptions(**options))
