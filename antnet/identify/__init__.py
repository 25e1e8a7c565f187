"""Specimens to records, and records to text."""
