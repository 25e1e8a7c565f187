"""Folders and tables to specimens; decoding; the split; the synthetic sample."""
