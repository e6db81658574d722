"""Tables, and the choice of their columns."""
