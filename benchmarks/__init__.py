"""Timings against other solvers, growth with size, and accuracy on simulated faults.

Run `python -m benchmarks`, `python -m benchmarks.growth` or `python -m benchmarks.accuracy` from
the checkout.
"""
