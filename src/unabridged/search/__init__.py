"""Search algorithms. They see a Scorer and never a network."""
