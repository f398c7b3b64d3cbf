"""What a carve is asked to do, and reading that from the command line."""
