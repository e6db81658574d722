"""Translating again: a three-way merge of the old source, the edited output and the new source."""
