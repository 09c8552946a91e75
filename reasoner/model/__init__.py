"""From an input to one `Model`: its variables, their chains, and its formulas as clauses."""
