"""What is kept on disk between commands."""
