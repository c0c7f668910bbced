"""A small convolutional network in plain NumPy, with its gradients. Images are NHWC."""

from __future__ import annotations

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Parameters = dict[str, np.ndarray]

SIDE = 28
CLASSES = 10
#: Outputs come first. Each convolution is followed by a ReLU and a 2 × 2 maximum.
WEIGHT_SHAPES = {"conv1": (16, 5, 5, 1), "conv2": (32, 3, 3, 16), "dense": (CLASSES, 5 * 5 * 32)}
CONVOLUTIONS = ("conv1", "conv2")


def initial_parameters(random: np.random.Generator) -> Parameters:
    """Draw weights that keep the variance from layer to layer, and zero the biases."""
    parameters = {}
    for name, shape in WEIGHT_SHAPES.items():
        spread = math.sqrt(2 / math.prod(shape[1:]))
        parameters[f"{name}.weights"] = random.normal(0, spread, shape).astype(np.float32)
        parameters[f"{name}.bias"] = np.zeros(shape[0], np.float32)
    return parameters


def forward(parameters: Parameters, images: np.ndarray) -> dict[str, np.ndarray]:
    """Give every tensor of the network by name; ``dense`` holds the logits."""
    tensors = {}
    x = images
    for name in CONVOLUTIONS:
        weights = parameters[f"{name}.weights"]
        windows = sliding_window_view(x, weights.shape[1:], axis=(1, 2, 3))
        patches = tensors[f"{name}.patches"] = windows.reshape(-1, weights[0].size)
        sums = patches @ weights.reshape(len(weights), -1).T + parameters[f"{name}.bias"]
        tensors[name] = np.maximum(sums, 0).reshape(*windows.shape[:3], -1)
        x = tensors[f"{name}.pooled"] = _blocks(tensors[name]).max(axis=(2, 4))
    tensors["dense"] = x.reshape(len(x), -1) @ parameters["dense.weights"].T + parameters["dense.bias"]
    return tensors


def gradients(parameters: Parameters, images: np.ndarray, labels: np.ndarray) -> Parameters:
    """Give the gradient of the mean cross-entropy for each parameter."""
    tensors = forward(parameters, images)
    odds = np.exp(tensors["dense"] - tensors["dense"].max(axis=1, keepdims=True))
    error = (odds / odds.sum(axis=1, keepdims=True) - np.eye(CLASSES, dtype=np.float32)[labels]) / len(labels)
    found = {
        "dense.weights": error.T @ tensors["conv2.pooled"].reshape(len(error), -1),
        "dense.bias": error.sum(axis=0),
    }
    error = error @ parameters["dense.weights"]
    for name in reversed(CONVOLUTIONS):
        weights, blocks = parameters[f"{name}.weights"], _blocks(tensors[name])
        pooled = tensors[f"{name}.pooled"][:, :, None, :, None]
        error = ((blocks == pooled) * (error.reshape(pooled.shape) * (pooled > 0))).reshape(-1, len(weights))
        found[f"{name}.weights"] = (error.T @ tensors[f"{name}.patches"]).reshape(weights.shape)
        found[f"{name}.bias"] = error.sum(axis=0)
        if name != CONVOLUTIONS[0]:
            error = _input_gradient(error.reshape(tensors[name].shape), weights)
    return found


def _blocks(x: np.ndarray) -> np.ndarray:
    batch, height, width, channels = x.shape
    return x.reshape(batch, height // 2, 2, width // 2, 2, channels)


def _input_gradient(error: np.ndarray, weights: np.ndarray) -> np.ndarray:
    batch, height, width, _ = error.shape
    _, rows, columns, channels = weights.shape
    result = np.zeros((batch, height + rows - 1, width + columns - 1, channels), np.float32)
    for row, column in np.ndindex(rows, columns):
        result[:, row : row + height, column : column + width] += error @ weights[:, row, column]
    return result
