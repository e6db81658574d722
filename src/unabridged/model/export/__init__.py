"""Writing a model for other toolkits."""
