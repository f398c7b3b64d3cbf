"""The close: acceptance on the mainline, moving the ticket, and the ending."""
