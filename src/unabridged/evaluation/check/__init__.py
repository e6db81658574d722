"""`check`: what a translated document leaves out, adds or changes."""
