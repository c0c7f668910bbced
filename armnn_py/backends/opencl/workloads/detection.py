"""The last step of an SSD object detector."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload


class ClDetectionPostProcessWorkload(ClWorkload[layers.DetectionPostProcessLayer]):
    """Keep the best boxes that do not overlap a better one.

    Runs :class:`~armnn_py.layers.DetectionPostProcessLayer`. Boxes are decoded and scores ranked in
    parallel. Suppression is sequential, and one work item does it; on a GPU, that may be the model's slowest
    step.

    Boxes are within float32's rounding of CpuRef's, so a pair whose overlap is that near the threshold may be
    judged the other way. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    The first two boxes coincide, so the weaker one goes.

    >>> net = ann.Network()
    >>> shifts, scores = net.add_input("shifts", (1, 3, 4)), net.add_input("scores", (1, 3, 1))
    >>> anchors = np.float32([[1, 1, 2, 2], [1, 1, 2, 2], [5, 5, 2, 2]])
    >>> found = net.add_detection_post_process(shifts, scores, anchors, max_detections=3, num_classes=1)
    >>> net.add_output("best", found[2])
    >>> ann.Model(net).run(np.zeros((1, 3, 4), "f4"), np.float32([[[0.5], [0.75], [0.25]]]))[0].tolist()
    [[0.75, 0.25, 0.0]]
    """
