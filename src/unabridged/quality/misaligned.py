"""Finding the pairs of a corpus whose two sides do not say the same thing."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from pydantic import ConfigDict, Field

from unabridged.corpus.sifting import Verdict
from unabridged.options import Options

if TYPE_CHECKING:
    from unabridged.quality.encoder import Encoder

LEAST_FIDELITY = 0.5
_AT_ONCE = 128


class AlignmentOptions(Options):
    model_config = ConfigDict(title="Meaning")

    misaligned: bool = Field(
        False, description="Look for pairs whose sides differ in meaning. This runs an encoder."
    )
    min_fidelity: float = Field(
        LEAST_FIDELITY, gt=0, lt=1, description="The fidelity under which a pair is misaligned."
    )
    encoder: str | None = Field(None, description="labse (the default), or small (faster).")

    @property
    def faults(self) -> dict[str, str]:
        """The reason that these options add to the others. Giving any of them turns it on."""
        wanted = self.misaligned or self.model_fields_set - {"misaligned"}
        return {"misaligned": "the two sides differ in meaning"} if wanted else {}


def with_misaligned(verdicts: Iterable[Verdict], options: AlignmentOptions) -> Iterator[Verdict]:
    """The verdicts, with a reason added for each pair that passed but is misaligned."""
    if not options.faults:
        return iter(verdicts)
    from unabridged.quality.encoder import Encoder

    return _judged(iter(verdicts), Encoder.load(options.encoder), options.min_fidelity)


def _judged(verdicts: Iterator[Verdict], encoder: "Encoder", least: float) -> Iterator[Verdict]:
    while window := list(islice(verdicts, _AT_ONCE)):
        passed = [text for *pair, reason in window if reason is None for text in pair]
        vectors = {one.text: one.vector for one in encoder.encode(passed)}
        for source, target, reason in window:
            if reason is None and vectors[source] @ vectors[target] < least:
                reason = "misaligned"
            yield source, target, reason
