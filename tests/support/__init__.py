"""Simulated and real trials, servers and browsers: what the tests and the benchmarks share."""
