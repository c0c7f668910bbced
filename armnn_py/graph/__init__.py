"""Networks: layers, their slots and the connections between them."""

import importlib

from armnn_py.graph.boundary import (
    BindableLayer,
    BindingDescriptor,
    ConstantDescriptor,
    ConstantLayer,
    InputLayer,
    OutputLayer,
)
from armnn_py.graph.descriptor import Descriptor
from armnn_py.graph.layer import Layer
from armnn_py.graph.network import Network
from armnn_py.graph.slots import InputSlot, OutputSlot

__all__ = [
    "BindableLayer",
    "BindingDescriptor",
    "ConstantDescriptor",
    "ConstantLayer",
    "Descriptor",
    "InputLayer",
    "InputSlot",
    "Layer",
    "Network",
    "OutputLayer",
    "OutputSlot",
]

# The built-in layers give every network its ``add_…`` methods, by whichever name it was imported.
importlib.import_module("armnn_py.layers")
