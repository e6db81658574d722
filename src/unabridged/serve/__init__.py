"""The HTTP API, the review page and the store of work."""
