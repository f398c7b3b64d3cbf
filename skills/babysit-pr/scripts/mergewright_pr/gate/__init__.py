"""Whether a pull request is ready, and if not, why and who can change that."""
