"""From scores to an answer, as plain functions on arrays."""
