"""The figures that a recipe's tables can show."""

from typing import Literal, NamedTuple, get_args

_Audited = Literal["length_ratio", "empty_ratio", "min", "eos", "ref"]
_General = Literal["general_bleu", "general_gain"]
_Errors = Literal["lexical_errors", "morphological_errors", "order_errors"]
_Scored = Literal["bleu", "bleu_gain", "chrf", "ter", "length", "omission", "language"]
_Trained = Literal["pairs", "minutes", "length_perplexity", "subword_perplexity"]
Column = Literal[_Trained, _Scored, _Errors, _General, _Audited]
AUDITED, GENERAL = frozenset(get_args(_Audited)), frozenset(get_args(_General))
TRAINED = frozenset(get_args(_Trained))


class Look(NamedTuple):
    heading: str
    style: str = ".1f"


LOOKS: dict[Column, Look] = {
    "pairs": Look("Training pairs", ",.0f"),
    "minutes": Look("CPU minutes"),
    "length_perplexity": Look("Perplexity of Q, words"),
    "subword_perplexity": Look("Perplexity of Q, subwords"),
    "length": Look("Output length", ".2f"),
    "bleu": Look("BLEU"),
    "bleu_gain": Look("BLEU over first row", "+.1f"),
    "general_bleu": Look("General BLEU"),
    "general_gain": Look("General BLEU over first row", "+.1f"),
    "chrf": Look("chrF"),
    "ter": Look("TER"),
    "omission": Look("Omission, %"),
    "language": Look("Right language, %"),
    "lexical_errors": Look("Lexical"),
    "morphological_errors": Look("Morphological"),
    "order_errors": Look("Word order"),
    "length_ratio": Look("Length ratio", ".2f"),
    "empty_ratio": Look("Empty ratio", ".3f"),
    "min": Look("Min"),
    "eos": Look("EoS"),
    "ref": Look("Ref", ".2f"),
}
