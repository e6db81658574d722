"""`unabridged serve`"""

from unabridged.cli import flags
from unabridged.errors import ConfigError
from unabridged.serve.options import ServeOptions


@flags.with_options
def serve(*, options: ServeOptions) -> None:
    """Serve the LibreTranslate API and a page for reviewing translations."""
    raise ConfigError("serve is not available in this build")
