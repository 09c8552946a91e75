"""Explain unpredicted change, and interpret conflicting hypotheses."""
