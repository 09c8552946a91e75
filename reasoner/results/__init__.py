"""What the questions return: plain, frozen data."""
