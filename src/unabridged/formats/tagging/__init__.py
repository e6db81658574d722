"""Taking markup and placeholders out of a segment, and putting them back."""
