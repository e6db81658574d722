"""Phrase extraction, tuning and the unsupervised start."""
