"""Review: from an author's work to a candidate that may be delivered."""
