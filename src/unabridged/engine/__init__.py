"""Scorers that run a network, and the workers that drive them."""
