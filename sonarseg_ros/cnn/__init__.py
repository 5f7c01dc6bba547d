"""Terrain classes from a neural network, on ONNX Runtime."""
