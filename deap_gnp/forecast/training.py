"""Compiled backpropagation.

A network is one matrix with a row for each node, the output last. Its columns are the bias, the inputs, and then the
hidden nodes; a node reads only earlier ones, and a weight of 0 is no connection. Data has a row for the bias and each
input, and a column for each example, so that every inner loop runs along examples and is vectorised.
"""

from typing import Any, TypeAlias

import numpy as np
from numba.extending import register_jitable

from deap_gnp.engine.jit import INLINED, kernel

# An array of the data's own float type, or one such number. Numba, not mypy, checks their arithmetic.
Floats: TypeAlias = Any

_BLOCK = 512  # examples to a step at most, so that the nodes' values stay in the processor's cache
_MEMORY = 8  # the past steps from which L-BFGS estimates curvature
_FAST: dict[str, Any] = {"fastmath": True}  # sums may be reordered, which is what lets them be vectorised
_inlined = register_jitable(**INLINED, **_FAST)


@_inlined
def forward(weights: Floats, values: Floats) -> None:
    """Fill in the nodes' rows of `values`, below the inputs. Hidden nodes squash by x / sqrt(1 + x^2)."""
    first = len(values) - len(weights)
    one = values.dtype.type(1)
    for node in range(len(weights)):
        out = values[first + node]
        for i in range(len(out)):
            out[i] = 0
        for source in range(first + node):
            if weights[node, source] != 0:
                _add(out, weights[node, source], values[source])
        if node < len(weights) - 1:
            for i in range(len(out)):
                out[i] /= np.sqrt(one + out[i] * out[i])


@_inlined
def backward(weights: Floats, values: Floats, targets: Floats, deltas: Floats, gradient: Floats) -> float:
    """Fill in the gradient of half the mean squared error, and return that error whole."""
    first = len(values) - len(weights)
    one = values.dtype.type(1)
    size = values.dtype.type(len(targets))
    error = values.dtype.type(0)
    for node in range(len(weights) - 1, -1, -1):
        delta = deltas[node]
        out = values[first + node]
        if node == len(weights) - 1:
            for i in range(len(out)):
                delta[i] = out[i] - targets[i]
                error += delta[i] * delta[i]
        else:
            for i in range(len(out)):
                delta[i] = 0
            for reader in range(node + 1, len(weights)):
                if weights[reader, first + node] != 0:
                    _add(delta, weights[reader, first + node], deltas[reader])
            for i in range(len(out)):
                room = abs(one - out[i] * out[i])
                delta[i] *= room * np.sqrt(room)
        for source in range(first + node):
            gradient[node, source] = _dot(delta, values[source]) / size if weights[node, source] != 0 else 0
    return error / size


def _train(
    start: Floats,
    inputs: Floats,
    targets: Floats,
    steps: int,
    rate: float,
    momentum: float,
    decay: float,
    tolerance: float,
) -> Floats:
    """Return the weights after so many steps of Adam, or as soon as the error is within the tolerance.

    `decay` weighs the squared weights against the sum of squared errors, so that more examples mean less shrinkage.
    """
    n_blocks = -(-len(targets) // _BLOCK)
    size = len(targets) // n_blocks
    values = np.empty((n_blocks, len(inputs) + len(start), size), inputs.dtype)
    wanted = np.empty((n_blocks, size), inputs.dtype)
    for block in range(n_blocks):  # dealt out like cards, so that each block spans the whole series
        for i in range(size):
            example = len(targets) - 1 - block - i * n_blocks
            wanted[block, i] = targets[example]
            for source in range(len(inputs)):
                values[block, source, i] = inputs[source, example]

    weights = start.copy()
    deltas = np.empty((len(weights), size), inputs.dtype)
    gradient = np.zeros_like(weights)
    mean = np.zeros_like(weights)
    square = np.zeros_like(weights)
    real = inputs.dtype.type
    shrinkage = real(decay / len(targets))
    keep = real(momentum)
    flat = weights.ravel()
    slopes = gradient.ravel()
    means = mean.ravel()
    squares = square.ravel()
    unseen = 1.0
    for step in range(steps):
        forward(weights, values[step % n_blocks])
        if backward(weights, values[step % n_blocks], wanted[step % n_blocks], deltas, gradient) < tolerance:
            break
        # The rate rises from 0, which spares inherited weights a jolt, and falls to 0, which lets them settle.
        unseen *= 0.99
        pace = real(rate * np.sqrt(1 - unseen) * min(1.0, 3 * (1 - step / steps)))
        for i in range(len(flat)):
            slope = slopes[i] + shrinkage * flat[i]
            means[i] = keep * means[i] + (real(1) - keep) * slope
            squares[i] = real(0.99) * squares[i] + real(0.01) * slope * slope
            flat[i] -= pace * means[i] / (np.sqrt(squares[i]) + real(1e-6))
            flat[i] = flat[i] if abs(flat[i]) > real(1e-12) or slope == 0 else real(1e-12)  # a connection stays one
    return weights


def _converge(start: Floats, inputs: Floats, targets: Floats, steps: int, decay: float, tolerance: float) -> Floats:
    """Minimise the same loss as `_train` by L-BFGS, which gets close to a minimum in a sixth of the steps."""
    real = inputs.dtype.type
    shrinkage = inputs.dtype.type(decay / len(targets))
    values = _workspace(start, inputs)
    deltas = np.empty((len(start), len(targets)), inputs.dtype)
    trial = start.copy()
    gradient = np.zeros_like(start)
    tried = trial.ravel()
    slope = gradient.ravel()
    point = tried.copy()
    last_slope = np.zeros_like(tried)
    direction = np.zeros_like(tried)
    moves = np.zeros((_MEMORY, len(point)), inputs.dtype)
    changes = np.zeros((_MEMORY, len(point)), inputs.dtype)
    curvatures = np.zeros(_MEMORY, inputs.dtype)
    shares = np.zeros(_MEMORY, inputs.dtype)
    loss = real(1e30)
    length = real(1)
    scale = real(0.3)
    count = 0
    for step in range(steps):
        forward(trial, values)
        error = backward(trial, values, targets, deltas, gradient)
        _add(slope, shrinkage, tried)
        new_loss = (error + shrinkage * _dot(tried, tried)) / real(2)
        if new_loss < loss + real(1e-4) * length * _dot(direction, last_slope):  # Armijo's condition
            slot = count % _MEMORY
            for i in range(len(point)):
                moves[slot, i] = tried[i] - point[i]
                changes[slot, i] = slope[i] - last_slope[i]
                point[i] = tried[i]
                last_slope[i] = slope[i]
                direction[i] = -slope[i]
            curvature = _dot(moves[slot], changes[slot])
            curvatures[slot] = 0
            if step and curvature > real(1e-12):
                curvatures[slot] = real(1) / curvature
                scale = curvature / _dot(changes[slot], changes[slot])
                count += 1
            for age in range(count + _MEMORY - 1, count - 1, -1):  # the two-loop recursion, newest pair first
                shares[age % _MEMORY] = curvatures[age % _MEMORY] * _dot(moves[age % _MEMORY], direction)
                _add(direction, -shares[age % _MEMORY], changes[age % _MEMORY])
            direction *= scale
            for age in range(count, count + _MEMORY):
                back = curvatures[age % _MEMORY] * _dot(changes[age % _MEMORY], direction)
                _add(direction, shares[age % _MEMORY] - back, moves[age % _MEMORY])
            loss = new_loss
            length = real(1)
        else:
            length *= real(0.3)
        if length < 1e-4 or loss < tolerance / 2:
            break
        for i in range(len(point)):
            tried[i] = point[i] + length * direction[i]
    return point.reshape(start.shape)


def _output(weights: Floats, inputs: Floats) -> Floats:
    """Return the network's output for each example."""
    values = _workspace(weights, inputs)
    forward(weights, values)
    return values[-1]


@register_jitable
def _workspace(weights: Floats, inputs: Floats) -> Floats:
    values = np.empty((len(inputs) + len(weights), inputs.shape[1]), inputs.dtype)
    for source in range(len(inputs)):
        for i in range(inputs.shape[1]):
            values[source, i] = inputs[source, i]
    return values


@_inlined
def _dot(first: Floats, second: Floats) -> Floats:
    total = first.dtype.type(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@_inlined
def _add(total: Floats, factor: Floats, term: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * term[i]


train, converge, output = (kernel(function, **_FAST) for function in (_train, _converge, _output))
