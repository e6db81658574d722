"""The review page's SQLite store."""
