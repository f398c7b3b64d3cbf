"""The request: all that people wrote about the work, each text with its author's standing."""
