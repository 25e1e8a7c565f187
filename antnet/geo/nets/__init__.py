"""The default model, and the four runs of the CLNN paper."""
