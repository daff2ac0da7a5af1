"""Stored runs and studies, as the app reads them."""
