"""The work that needs an agent: a review, a triage, or an update from the base."""
