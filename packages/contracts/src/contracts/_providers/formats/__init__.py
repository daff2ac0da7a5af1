"""One module for each wire format: its requests, replies, usage and searches."""
