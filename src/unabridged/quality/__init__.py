"""Judging a translation without a reference."""
