"""What an experiment asks, and in which order, whichever model it is put to."""
