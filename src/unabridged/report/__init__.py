"""HTML pages and plots, made from plain data."""
