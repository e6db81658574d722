"""Parallel text: checks, subwords, length statistics and batches."""
