"""`unabridged score`"""

import itertools

from unabridged.cli import flags
from unabridged.cli.console import as_json, progress
from unabridged.engine.options import EngineOptions
from unabridged.text.lines import read_parallel
from unabridged.text.windows import WINDOW_LINES


@flags.with_options
def score(
    *,
    source_file: flags.Source,
    target_file: flags.Target,
    model: flags.Model = None,
    source: flags.From = None,
    target: flags.To = None,
    encoding: flags.Encoding = "utf-8",
    engine: EngineOptions,
) -> None:
    """Print the model's log-probability of given translations, as a line of JSON for each.

    It works in float32 unless --precision is given.
    """
    pairs = read_parallel([source_file, target_file], encoding)

    from unabridged.translate.translator import Translator

    settings = {"precision": "float32"} | engine.model_dump(exclude_unset=True)
    translator = Translator.load(model, source, target, **settings)
    first = 0
    with progress("lines", None) as advance:
        while window := list(itertools.islice(pairs, WINDOW_LINES)):
            sources, targets = zip(*window, strict=True)
            for scores in translator.score(sources, targets, first):
                print(
                    as_json(
                        {"log_prob": scores.log_prob, "token_log_probs": scores.token_log_probs}
                    )
                )
            first += len(window)
            advance(len(window))
