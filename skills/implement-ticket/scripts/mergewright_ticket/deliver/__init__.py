"""Delivery: a ready branch, a local merge, a pull request or a stack."""
