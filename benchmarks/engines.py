"""Each engine behind one interface: NumPy arrays in, new NumPy arrays out, in the model's own order.

A function here imports its engine and returns the loader, so that the import is not timed as loading.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

Run = Callable[[], Sequence[np.ndarray]]
#: Takes the model's path, its inputs and the thread count.
Loader = Callable[[str, Sequence[np.ndarray], int], Run]

#: The engine that we are set against, and its distribution, by the suffix of the model's file.
PEERS = {".tflite": "LiteRT", ".onnx": "ONNX Runtime"}
DISTRIBUTIONS = ("armnn_py", "ai-edge-litert", "onnxruntime")


def loader(engine: str) -> Loader:
    """Import a peer by its name, or armnn_py for the id of a backend."""
    peers = {"LiteRT": _litert, "ONNX Runtime": _onnx_runtime}
    return peers[engine]() if engine in peers else _armnn_py(engine)


def _armnn_py(backend: str) -> Loader:
    import armnn_py as ann

    def load(path: str, inputs: Sequence[np.ndarray], threads: int) -> Run:
        model = ann.load(path, list(dict.fromkeys([backend, "CpuRef"])), threads=threads)
        return lambda: model.run(*inputs)

    return load


def _litert() -> Loader:
    from ai_edge_litert.interpreter import Interpreter

    def load(path: str, inputs: Sequence[np.ndarray], threads: int) -> Run:
        interpreter = Interpreter(path, num_threads=threads)  # XNNPACK is the default
        interpreter.allocate_tensors()
        feeds = list(zip([d["index"] for d in interpreter.get_input_details()], inputs, strict=True))
        results = [detail["index"] for detail in interpreter.get_output_details()]

        def run() -> list[np.ndarray]:
            for index, array in feeds:
                interpreter.set_tensor(index, array)
            interpreter.invoke()
            return [interpreter.get_tensor(index) for index in results]

        return run

    return load


def _onnx_runtime() -> Loader:
    import onnxruntime

    def load(path: str, inputs: Sequence[np.ndarray], threads: int) -> Run:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        feeds = dict(zip([argument.name for argument in session.get_inputs()], inputs, strict=True))
        names = [argument.name for argument in session.get_outputs()]
        return lambda: session.run(names, feeds)

    return load
