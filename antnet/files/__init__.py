"""Atomic writes, locks, a model folder's manifest, and the one table reader."""
