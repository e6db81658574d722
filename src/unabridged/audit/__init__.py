"""Measuring a model's preference for empty and short outputs."""
