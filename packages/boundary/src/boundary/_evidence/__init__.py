"""Writing a folder of evidence."""
