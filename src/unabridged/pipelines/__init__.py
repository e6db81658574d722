"""Jobs that put several packages to work."""
