"""Hypotheses that only conflicts bind: weighted set packing."""
