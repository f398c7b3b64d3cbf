"""Stage 3: review each changeset, and restack those above a fix."""
