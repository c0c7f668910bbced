"""GpuAcc's workloads. Each class in a module here that names a layer is found without being listed."""

from armnn_py.backends.discovery import workloads_in

WORKLOADS = workloads_in(__name__)
