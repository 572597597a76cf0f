"""Pixels to records, on ONNX Runtime."""
