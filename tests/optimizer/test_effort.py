import numpy as np

from armnn_py.optimizer.effort import operations


def test_the_layout_does_not_change_the_work_of_a_depthwise_convolution(net):
    weights = np.ones((1, 3, 3, 64), "f4")
    first = net.add_depthwise_convolution2d(net.input(1, 64, 5, 5), weights, layout="NCHW")
    last = net.add_depthwise_convolution2d(net.input(1, 5, 5, 64), weights, layout="NHWC")
    assert operations(first.layer, is_reference=True) == operations(last.layer, is_reference=True)
