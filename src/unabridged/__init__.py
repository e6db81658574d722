"""Machine translation that leaves nothing out, and says so when it might have."""
