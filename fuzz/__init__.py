"""Looks for files that crash or hang armnn_py, and graphs on which backends differ: ``make fuzz``."""
