"""One run's report."""
