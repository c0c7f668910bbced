"""Each engine behind one interface: NumPy arrays in, new NumPy arrays out, in the model's own order.

A function here imports its engine and returns the loader, so that the import is not timed as loading.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

import numpy as np

Run = Callable[[], Sequence[np.ndarray]]
#: Takes the model's path, its inputs and the thread count.
Loader = Callable[[str, Sequence[np.ndarray], int], Run]

#: The engine that we are set against, and its distribution, by the suffix of the model's file.
PEERS = {".tflite": "LiteRT", ".onnx": "ONNX Runtime"}
#: Engines that may be asked for instead.
RIVALS = ("OpenVINO", "ncnn")
DISTRIBUTIONS = ("armnn_py", "ai-edge-litert", "onnxruntime")


def loader(engine: str) -> Loader:
    """Import a peer by its name, or armnn_py for the id of a backend."""
    peers = {"LiteRT": _litert, "ONNX Runtime": _onnx_runtime, "OpenVINO": _openvino, "ncnn": _ncnn}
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


def _openvino() -> Loader:
    sys.modules["openvino_telemetry"] = None  # or importing OpenVINO reports usage over the network
    import openvino

    def load(path: str, inputs: Sequence[np.ndarray], threads: int) -> Run:
        core = openvino.Core()
        model = core.read_model(path)
        model.reshape({port: list(array.shape) for port, array in zip(model.inputs, inputs, strict=True)})
        options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
        request = core.compile_model(model, "CPU", options).create_infer_request()
        return lambda: list(request.infer(list(inputs)).values())

    return load


def _ncnn() -> Loader:
    """Take an ONNX image classifier at batch 1, which ncnn's own tool converts first."""
    import importlib.util
    import shutil
    import subprocess
    import tempfile

    import ncnn

    def load(path: str, inputs: Sequence[np.ndarray], threads: int) -> Run:
        ((image,),) = inputs
        net = ncnn.Net()
        net.opt.num_threads = threads
        net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = net.opt.use_bf16_storage = False
        converter = f"{importlib.util.find_spec('pnnx').submodule_search_locations[0]}/pnnx"
        with tempfile.TemporaryDirectory() as folder:
            shutil.copyfile(path, f"{folder}/model.onnx")
            subprocess.run([converter, "model.onnx", "fp16=0"], cwd=folder, check=True, capture_output=True)
            net.load_param(f"{folder}/model.ncnn.param")
            net.load_model(f"{folder}/model.ncnn.bin")

        def run() -> list[np.ndarray]:
            extractor = net.create_extractor()
            extractor.input("in0", ncnn.Mat(image).clone())
            return [np.array(extractor.extract("out0")[1]).reshape(1, -1)]

        return run

    return load
