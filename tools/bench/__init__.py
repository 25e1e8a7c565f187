"""Benchmarks: antnet beside its alternative, on one machine, one after the other."""
