"""The pretrained model: its features, and fitting."""
