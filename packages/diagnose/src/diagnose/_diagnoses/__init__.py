"""Whole runs diagnosed: their causes, suspect references, and what is stored."""
