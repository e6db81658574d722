"""Lines, tables, sentences, protected spans and languages."""
