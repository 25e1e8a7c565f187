"""Which species are recorded at a place."""
