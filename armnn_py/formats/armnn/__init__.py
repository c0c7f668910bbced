"""Arm NN's networks, from its ``.armnn`` files or from calls to its API.

``description`` holds them as plain data, ``converters`` is the table from Arm NN's layers to ours,
``building`` makes a network with that table, and ``parser`` reads a file.
"""

from armnn_py.formats.armnn.parser import parse as parse
