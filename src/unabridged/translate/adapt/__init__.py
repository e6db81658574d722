"""Adapting to a user: glossary, translation memory and online learning."""
