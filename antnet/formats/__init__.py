"""Caffe's files: prototxt, LMDB, mean, weights and solver state."""
