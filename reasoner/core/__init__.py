"""What both methods share: the solver, independent parts, exact sums and ranking."""
