"""Many conversations under one budget, kept in a journal."""
