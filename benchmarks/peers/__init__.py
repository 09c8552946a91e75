"""The same problems, wired up by hand for other solvers.

Each peer is a program: `python -m benchmarks.peers.NAME [VARIANT...] PROBLEM.json`. It prints a
JSON object with those of the keys of `exchange.Answer` that it can deliver.
"""
