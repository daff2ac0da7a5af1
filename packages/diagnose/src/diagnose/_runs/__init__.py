"""A run directory or a predictions file, read and checked."""
