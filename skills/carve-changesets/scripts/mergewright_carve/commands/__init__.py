"""The commands that do one stage by hand, outside a run."""
