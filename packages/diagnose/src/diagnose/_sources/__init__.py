"""What was made elsewhere: a board's folder, tables of predictions, and Inspect's logs."""
