"""The author: its worktree, its steps, and what it hands in."""
