"""What each file of a board says, checked as it is read."""
