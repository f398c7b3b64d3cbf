"""Stage 1: list what the source changes, and divide it into changesets whose every prefix passes."""
