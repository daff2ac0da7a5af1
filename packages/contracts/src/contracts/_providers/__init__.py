"""One module for each wire format, and what carries a request to its server."""
