"""The reference engine: real BVLC pycaffe, in a worker process."""
