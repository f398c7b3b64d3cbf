"""Stage 4: publish the chain as a stack of pull requests, and merge it from the bottom."""
