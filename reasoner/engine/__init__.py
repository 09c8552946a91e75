"""What answers questions about a `Model`, whichever paper it comes from."""
