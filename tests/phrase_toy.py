"""A made-up language pair that a phrase-based model learns in a moment."""

import random

NOUNS = {"Hund": "dog", "Kater": "cat", "Mann": "man", "Ball": "ball", "Wagen": "car"}
NOUNS |= {"Baum": "tree", "Vogel": "bird", "Fisch": "fish", "Garten": "garden"}
ADJECTIVES = {"rote": "red", "kleine": "small", "alte": "old", "nasse": "wet"}
VERBS = {"gesehen": "seen", "gefunden": "found", "gemalt": "painted"}


def pairs(count, seed=0):
    """The German puts its verb last, so the English needs reordering."""
    draw = random.Random(seed)

    def thing():
        noun, adjective = draw.choice(list(NOUNS)), draw.choice([None, *ADJECTIVES])
        if adjective is None:
            return f"der {noun}", f"the {NOUNS[noun]}"
        return f"der {adjective} {noun}", f"the {ADJECTIVES[adjective]} {NOUNS[noun]}"

    made = []
    for _ in range(count):
        (a, b), (c, d), verb = thing(), thing(), draw.choice(list(VERBS))
        source, target = draw.choice(
            [
                (f"{a}, {c}.", f"{b}, {d}."),
                (f"{a} hat {c}.", f"{b} has {d}."),
                (f"{a} hat {verb}.", f"{b} has {VERBS[verb]}."),
                (f"{a} hat {c} {verb}.", f"{b} has {VERBS[verb]} {d}."),
            ]
        )
        made.append(("D" + source[1:], "T" + target[1:]))
    return made


def write(folder, name, rows):
    paths = folder / f"{name}.de", folder / f"{name}.en"
    for path, lines in zip(paths, zip(*rows, strict=True), strict=True):
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return paths
