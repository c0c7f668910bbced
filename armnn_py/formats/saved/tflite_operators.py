"""Saves the operators of a TFLite model, and checks them when they come back."""

from __future__ import annotations

from typing import Any

from armnn_py.errors import UnsupportedError
from armnn_py.formats.saved.values import ValueReader, ValueWriter, read_info, record, typed, write_info
from armnn_py.formats.tflite import CONVERTERS
from armnn_py.formats.tflite.operator import TfLiteOperator
from armnn_py.formats.tflite.options import checked_options, refused_options


def write(operator: TfLiteOperator, writer: ValueWriter) -> dict[str, Any]:
    return {
        "kind": operator.kind,
        "options": writer.fields(operator.options),
        "outputs": list(map(write_info, operator.outputs)),
        "intermediates": list(map(write_info, operator.intermediates)),
    }


def read(value: Any, reader: ValueReader) -> TfLiteOperator:
    kind = typed(record(value, "kind options outputs intermediates")["kind"], str)
    if kind not in CONVERTERS:
        raise UnsupportedError(f"the TFLite operator {kind} is not supported")
    options = checked_options(kind, reader.fields(value["options"]))
    if refused := refused_options(options):
        raise UnsupportedError(f"{kind} with {', '.join(refused)} is not supported")
    outputs, intermediates = (tuple(map(read_info, value[key])) for key in ("outputs", "intermediates"))
    return TfLiteOperator(kind, options, outputs, intermediates)
