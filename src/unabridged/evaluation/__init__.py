"""Comparing systems, with references or without."""
