"""The features of the log-linear model, in the order of every array that holds them."""

import numpy as np

# A phrase follows the one before it in the source, comes just before it, or neither.
MONOTONE, SWAP, JUMP = range(3)
_ORIENTATIONS = ("monotone", "swap", "jump")

FIRST_WEIGHTS = {
    # The columns of the phrase table.
    "phrase_forward": 0.2,
    "phrase_reverse": 0.2,
    "lexical_forward": 0.2,
    "lexical_reverse": 0.2,
    "rarity": -0.3,
    **{f"{side}_{name}": 0.3 for side in ("previous", "next") for name in _ORIENTATIONS},
    # Those of a whole translation.
    "language_model": 0.5,
    "distortion": 0.2,
    "phrases": 0.0,
    "words": 0.9,
}
NAMES = tuple(FIRST_WEIGHTS)
FORWARD = NAMES.index("phrase_forward")
PREVIOUS = NAMES.index("previous_monotone")
NEXT = NAMES.index("next_monotone")
COLUMNS = LANGUAGE_MODEL = NAMES.index("language_model")
DISTORTION = NAMES.index("distortion")
PHRASES = NAMES.index("phrases")
WORDS = NAMES.index("words")

# The columns for a word that is copied. They must lose to any phrase that holds the word.
COPIED = np.array([*[-8.0] * 4, 1.0, *np.log([0.9, 0.03, 0.07] * 2)])
