"""Experiments described in one TOML file."""
