"""The command line, a wrapper around the public API."""
