"""`unabridged models`"""

from unabridged.cli import flags
from unabridged.cli.console import as_json
from unabridged.model.defaults import default_steps
from unabridged.text.languages import Language


def models(*, source: flags.From = None, target: flags.To = None, json: flags.Json = False) -> None:
    """Show the model that a language pair gets by default. It needs no network."""
    steps = default_steps(*(Language.parse(code) if code else None for code in (source, target)))
    if json:
        named = [vars(s) | {"source": str(s.source), "target": str(s.target)} for s in steps]
        print(as_json({"steps": named}))
    else:
        print(*steps, sep="\n")
