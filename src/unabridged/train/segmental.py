"""The objective of NPMT: the likelihood of a target, summed over its segmentations."""

import torch

from unabridged.model.segmental import SegmentalNetwork, log_likelihoods
from unabridged.train.data import Batch
from unabridged.train.loop import Loss


def segmental_loss(network: SegmentalNetwork, batch: Batch) -> Loss:
    # A product of many probabilities needs more digits than bfloat16 has.
    with torch.autocast(network.embedding.device.type, enabled=False):
        found = log_likelihoods(network.lattice(*batch.framed()))
    return Loss(-found.sum(), sum(len(target) + 1 for target in batch.targets))
