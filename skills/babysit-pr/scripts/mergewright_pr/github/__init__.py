"""The edge: the queries and writes that only babysit-pr needs. All else sees the types in `model`."""
