"""Phrase-based statistical translation, from tokenising to tuning. It needs no torch."""
