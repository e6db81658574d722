"""Text in, checked translations out."""
