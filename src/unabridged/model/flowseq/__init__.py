"""FlowSeq (Ma et al. 2019), a translation model that writes every subword at once."""
