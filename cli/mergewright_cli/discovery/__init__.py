"""Finding a repository's projects, and proposing set-up and checks for each from its own files."""
