"""Turns kernels into OpenCL C."""
