"""Self-contained HTML pages. Every value is escaped, and nothing loads from outside."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from unabridged.text.output import write_text

_TEMPLATES = Environment(
    loader=PackageLoader("unabridged.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: Path, template: str, **values: object) -> None:
    """Fill a template from `templates/` and write it to `path`."""
    with write_text(path, backup=True) as stream:
        stream.writelines(_TEMPLATES.get_template(template).generate(**values))
