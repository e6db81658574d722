"""A program's messages, found by key."""
