"""Which conflicting hypotheses best read the evidence: Levitt's method."""
