"""Proof: the evidence for each criterion, run by us, and the ledger of what we saw."""
