"""The terms that the work is held to: a goal, criteria and non-goals."""
