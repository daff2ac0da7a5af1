"""What a language model is told when it is the reader of a miss."""
