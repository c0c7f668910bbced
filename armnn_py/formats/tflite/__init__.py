"""Reads TFLite models. ``CONVERTERS`` has a row for each operator that is supported."""

from armnn_py.formats.tflite.converters import CONVERTERS as CONVERTERS
from armnn_py.formats.tflite.parser import parse as parse
