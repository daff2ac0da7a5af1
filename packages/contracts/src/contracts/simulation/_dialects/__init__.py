"""The server's side of each wire format, written apart from the adapters so as to test them."""
