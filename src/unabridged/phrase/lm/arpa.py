"""Language models in the ARPA text format, whose logarithms are to base 10."""

import math
import re
from array import array
from pathlib import Path

import numpy as np

from unabridged.errors import InputError
from unabridged.phrase.arrays import index, offsets
from unabridged.phrase.lm.ngrams import BOS, EOS, NEVER, SPECIAL, UNK, LanguageModel
from unabridged.phrase.options import MAX_ORDER
from unabridged.phrase.trie import grow_spans
from unabridged.text.lines import read_lines
from unabridged.text.output import write_text

_LN_10 = math.log(10)
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})")
_SECTION = re.compile(r"\\(\d{1,3})-grams:")
_FIELD = re.compile(r"[^ \t]+")


def write_arpa(model: LanguageModel, path: Path) -> None:
    ngrams = model.ngrams
    levels, parents = ngrams.trie.levels(), ngrams.trie.parents()
    with write_text(path, backup=True) as stream:
        stream.write("\\data\\\n")
        for order, level in enumerate(levels, 1):
            stream.write(f"ngram {order}={level.stop - level.start}\n")
        histories, first = [""], 0
        for order, level in enumerate(levels, 1):
            stream.write(f"\n\\{order}-grams:\n")
            pairs = zip(parents[level].tolist(), ngrams.words[level].tolist(), strict=True)
            texts = [histories[parent - first] + model.words[word] for parent, word in pairs]
            weights = np.stack([ngrams.log_probs[level], ngrams.backoffs[level]], 1) / _LN_10
            for text, (log_prob, backoff) in zip(texts, weights.tolist(), strict=True):
                stream.write(f"{log_prob:.7g}\t{text}" + f"\t{backoff:.7g}" * bool(backoff) + "\n")
            histories, first = [text + " " for text in texts], level.start
        stream.write("\n\\end\\\n")


def read_arpa(path: Path, encoding: str = "utf-8") -> LanguageModel:
    reader = _Reader()
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            reader.read(line.strip(" \t"))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    try:
        return reader.model()
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


class _Reader:
    def __init__(self) -> None:
        self._order: int | None = None
        """None outside the data, and 0 in its header."""
        self._ended = False
        self._promised: dict[int, int] = {}
        self._numbers = dict(index(SPECIAL))
        self._text, self._lengths, self._weights = array("i"), array("b"), array("d")

    def read(self, line: str) -> None:
        if self._order is None:
            self._order = 0 if line.lower() == "\\data\\" and not self._ended else None
        elif line.lower() == "\\end\\":
            self._order, self._ended = None, True
        elif line.startswith("\\") and (section := _SECTION.fullmatch(line.lower())):
            self._order = int(section[1])
            if not 1 <= self._order <= MAX_ORDER:
                raise ValueError(f"the order must be from 1 to {MAX_ORDER}; use a smaller model")
        elif self._order and line:
            self._add(_FIELD.findall(line), self._order)
        elif line:
            if not (count := _COUNT.fullmatch(line.lower())):
                raise ValueError("expected a count such as 'ngram 1=250'; correct the header")
            self._promised[int(count[1])] = int(count[2])

    def _add(self, fields: list[str], order: int) -> None:
        try:
            weights = [float(fields[0]), *map(float, fields[order + 1 :] or ["0"])]
        except ValueError:
            weights = []
        if len(fields) <= order or len(weights) != 2 or not all(w < 99 for w in weights):
            raise ValueError(
                f"expected a log-probability, {order} words and perhaps a back-off weight; "
                "correct the line"
            )
        for word in fields[1 : order + 1]:
            word = SPECIAL[UNK] if word == "<UNK>" else word
            if order > 1 and word not in self._numbers:
                raise ValueError(f"{word!r} is not among the 1-grams; add it there")
            self._text.append(self._numbers.setdefault(word, len(self._numbers)))
        self._lengths.append(order)
        self._weights.extend(weights)

    def model(self) -> LanguageModel:
        if not self._ended:
            raise ValueError("it lacks \\data\\ or \\end\\; name a whole ARPA text file")
        lengths = np.array(self._lengths, np.int64)
        for order, count in self._promised.items():
            if (found := int((lengths == order).sum())) != count:
                raise ValueError(f"it has {found} {order}-grams but promises {count}; get it again")
        text = np.array(self._text, np.int32)
        trie, nodes = grow_spans(text, offsets(lengths)[:-1], lengths, len(self._numbers))
        log_probs, backoffs = np.full(len(trie.words), np.nan), np.zeros(len(trie.words))
        weights = np.maximum(np.array(self._weights).reshape(-1, 2) * _LN_10, NEVER)
        log_probs[nodes], backoffs[nodes] = weights.T
        if np.isnan(log_probs[EOS + 1]):
            raise ValueError("it has no </s>; estimate it with sentence ends")
        if np.isnan(log_probs[UNK + 1]):
            # A closed vocabulary: an unknown word is as likely as the rarest known one.
            log_probs[UNK + 1] = log_probs[EOS + 1 : len(self._numbers) + 1].min()
        log_probs[[0, BOS + 1]] = NEVER
        if np.isnan(log_probs).any():
            raise ValueError("an n-gram's history is not listed itself; estimate the model again")
        return LanguageModel.of(list(self._numbers), trie, log_probs, backoffs)
