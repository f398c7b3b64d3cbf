"""Stage 2: build a branch for each changeset, and prove that the last one equals the source."""
