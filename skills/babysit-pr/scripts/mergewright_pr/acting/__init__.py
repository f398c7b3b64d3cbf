"""The writes to GitHub that need no judgment. Each checks its grant, and is safe to repeat."""
