"""Occurrences, their taxonomy, and the environment around them."""
