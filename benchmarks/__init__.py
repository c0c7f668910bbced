"""Measures armnn_py beside LiteRT and ONNX Runtime. Run ``python -m benchmarks --help``."""
