"""Loads optimised networks and runs them."""

from armnn_py.backends.backend import RuntimeOptions
from armnn_py.runtime.runtime import LoadedNetwork, Runtime

__all__ = ["LoadedNetwork", "Runtime", "RuntimeOptions"]
