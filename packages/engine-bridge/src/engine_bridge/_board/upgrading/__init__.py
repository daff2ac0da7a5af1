"""The same households on the installed engine, with the references that moved."""
