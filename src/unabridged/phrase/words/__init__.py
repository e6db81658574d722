"""Tokenising, truecasing and compound splitting."""
