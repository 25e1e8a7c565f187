"""The paper's system: a run, its trainings, its ensembles, and the published tables."""
