"""Many runs from one file, under one budget."""
