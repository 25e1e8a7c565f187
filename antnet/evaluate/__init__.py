"""A model and labelled photos to results."""
