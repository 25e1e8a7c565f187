"""Caffe's computation in PyTorch. This package and its imports also run on Python 3.12."""
