"""Preflight: what can be known, and would stop the work, before any agent is asked."""
