"""Rewrite ONNX graphs by rules."""
