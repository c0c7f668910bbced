"""Reads model files into networks."""

from armnn_py.formats.reading import read_network

__all__ = ["read_network"]
