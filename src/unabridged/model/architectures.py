"""The kinds of network that we train and store."""

from typing import Any, TypeAlias

from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.network import Network
from unabridged.model.recurrent import RecurrentNetwork
from unabridged.model.segmental import SegmentalNetwork

AnyNetwork: TypeAlias = Network | SegmentalNetwork | RecurrentNetwork | FlowNetwork
NETWORKS: dict[str, Any] = {
    "transformer": Network,
    "npmt": SegmentalNetwork,
    "lstm": RecurrentNetwork,
    "flowseq": FlowNetwork,
}
