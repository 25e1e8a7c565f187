"""A model to ONNX."""
