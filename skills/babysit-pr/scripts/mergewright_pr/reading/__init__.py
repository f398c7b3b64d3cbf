"""What a snapshot means: its feedback, whom to trust, why checks failed, and which fixes are gone."""
