"""Ingredients for cases that tell mistakes apart, and an independent check on gradients."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from heldout import network
from heldout.network import Arrays
from heldout_grader.answer_key.variants import Cases

KINK_MARGIN = 0.01


def distinct_sizes(rng: np.random.Generator, count: int) -> list[int]:
    """Small sizes, all different and above 1, so that no transpose or wrong axis can hide."""
    return rng.permutation(np.arange(2, count + 4))[:count].tolist()


def random_parameters(rng: np.random.Generator, sizes: Sequence[int]) -> Arrays:
    """Weights and biases for layers of these sizes. No bias is zero: that would hide faults."""
    parameters = {}
    for l in range(1, len(sizes)):
        parameters[f"W{l}"] = rng.normal(0, sizes[l - 1] ** -0.5, (sizes[l], sizes[l - 1]))
        parameters[f"b{l}"] = rng.normal(0.2, 0.4, (sizes[l], 1))
    return parameters


def random_labels(rng: np.random.Generator, n_y: int, m: int) -> np.ndarray:
    """Y (n_y, m): 0 and 1 for one output unit, one-hot for several."""
    labels = rng.permutation(max(m, n_y, 2))[:m] % max(n_y, 2)
    return labels.reshape(1, m).astype(float) if n_y == 1 else np.eye(n_y)[:, labels]


def clear_of_kinks(pre_activations: Sequence[np.ndarray]) -> bool:
    """Each ReLU layer has units on and units off, and none so near 0 that a nudge would flip it."""
    return all(Z.min() < 0 < Z.max() and np.abs(Z).min() > KINK_MARGIN for Z in pre_activations)


def random_problem(
    rng: np.random.Generator, sizes: Sequence[int], m: int
) -> tuple[np.ndarray, np.ndarray, Arrays]:
    """X (sizes[0], m), Y (sizes[-1], m) and parameters, with the forward pass clear of kinks."""
    while True:
        X, parameters = rng.normal(size=(sizes[0], m)), random_parameters(rng, sizes)
        cache = network.forward(X, parameters)[1]
        if clear_of_kinks([cache[f"Z{l}"] for l in range(1, len(sizes) - 1)]):
            return X, random_labels(rng, sizes[-1], m), parameters


def slopes(cost: Callable[[dict[str, Any]], float], arrays: dict[str, Any]) -> Arrays:
    """The gradient of cost(arrays) by central differences, with "W1" giving the key "dW1"."""
    step = 1e-6
    point = {name: np.array(array, dtype=float) for name, array in arrays.items()}
    gradients = {}
    for name, array in point.items():
        gradient = gradients[f"d{name}"] = np.empty_like(array)
        for index in np.ndindex(array.shape):
            middle = array[index]
            array[index] = middle + step
            above = cost(point)
            array[index] = middle - step
            gradient[index] = (above - cost(point)) / (2 * step)
            array[index] = middle
    return gradients


def two_more(cases: Cases) -> Cases:
    """As `hidden_cases`: properties cannot be memorized, so two beside the public ones are enough."""
    return lambda rng, reference: list(cases(rng, reference))[1:3]
