"""Finds the class labels in the zip archive that TFLite's metadata tools append to a model."""

from __future__ import annotations

import io

from armnn_py.errors import ParseError
from armnn_py.formats.flatbuffer import Table, TableType, root_table
from armnn_py.formats.tflite import schema
from armnn_py.formats.tflite.tensors import Buffers

_MODEL = TableType("ModelMetadata", "name description version subgraph_metadata")
_SUBGRAPH = TableType("SubGraphMetadata", "name description inputs outputs")
_TENSOR = TableType("TensorMetadata", "name description dimension_names content process_units stats files")
_FILE = TableType("AssociatedFile", "name description type")
_LABEL_FILE_TYPES = (2, 3)  # the labels of an axis, and of a tensor's values

_END_OF_ZIP = b"PK\x05\x06"
_LONGEST_ZIP_ENDING = 22 + 0xFFFF
_MOST_BYTES = 16 << 20


def read_labels(data: bytes, model: Table, buffers: Buffers) -> str | None:
    """Give the labels, one a line. A model runs without them, so a damaged archive just gives none."""
    if _END_OF_ZIP not in data[-_LONGEST_ZIP_ENDING:]:
        return None
    import zipfile

    declared = _declared_files(model, buffers)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            found = [n for n in declared if n in names] or [n for n in names if "label" in n.lower()]
            member = archive.getinfo(found[0]) if found else None
            # The other methods of compression unpack without a bound, whatever size the archive states.
            bounded = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member is None or member.file_size > _MOST_BYTES or member.compress_type not in bounded:
                return None
            with archive.open(member) as file:
                text = file.read(_MOST_BYTES).decode("utf-8-sig", errors="replace")
    except Exception:  # zipfile and zlib raise many kinds of error on damaged bytes
        return None
    return "\n".join(text.splitlines())


def _declared_files(model: Table, buffers: Buffers) -> list[str]:
    """Name the files that the model's metadata gives as the labels of its outputs."""
    try:
        entries = model.tables("metadata", schema.METADATA)
        entry = next((entry for entry in entries if entry.string("name") == "TFLITE_METADATA"), None)
        if entry is None:
            return []
        metadata = root_table(buffers[entry.scalar("buffer", "I")].tobytes(), _MODEL)
        return [
            file.string("name")
            for subgraph in metadata.tables("subgraph_metadata", _SUBGRAPH)[:1]
            for output in subgraph.tables("outputs", _TENSOR)
            for file in output.tables("files", _FILE)
            if file.scalar("type", "b") in _LABEL_FILE_TYPES
        ]
    except ParseError:
        return []
