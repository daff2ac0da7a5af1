"""Which of the differences cause a miss."""
