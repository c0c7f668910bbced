"""The ONNX importer.

``reader`` turns the file into plain data, ``importer`` adds one operator to a network for each node, and
``converters`` turn those into layers once shapes are known. ``CONVERTERS`` is their table.
"""

from armnn_py.formats.onnx import converters as converters  # fills the table
from armnn_py.formats.onnx.importer import parse_file as parse_file
from armnn_py.formats.onnx.table import CONVERTERS as CONVERTERS
