"""Loads optimised networks, runs them and profiles them."""

from armnn_py.backends.backend import RuntimeOptions
from armnn_py.runtime.profiler import Profiler, StepProfile
from armnn_py.runtime.runtime import LoadedNetwork, Runtime

__all__ = ["LoadedNetwork", "Profiler", "Runtime", "RuntimeOptions", "StepProfile"]
