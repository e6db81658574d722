"""The kinds of model that a `Translator` can run."""
