"""Stack decoding."""
