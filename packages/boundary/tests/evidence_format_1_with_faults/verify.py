"""Stands in for the copy of the verifier, which the installed one only hashes."""
