"""What people and agents are told: one read, what changed since another, and how a watch ended."""
