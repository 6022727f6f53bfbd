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

# Adam (Kingma and Ba, 2015), which trains networks a little in each generation.
_SQUARE_DECAY = 0.99  # their beta 2: the share of the mean squared gradient that lasts to the next step
_SQUARE_GAIN = 0.01  # the rest
_EPSILON = 1e-6  # keeps a step finite where the gradient has been 0
_COOLING_PARTS = 3  # the learning rate falls to 0 over the last third of the steps
_LEAST_WEIGHT = 1e-12  # a weight of exactly 0 would cut its connection
_ABSOLUTE_ROUNDING = 0.1  # the absolute error's corner at 0 is rounded over about this width

# L-BFGS (Nocedal and Wright, Numerical Optimization, chapter 7), which trains networks for use.
_MEMORY = 8  # the past steps from which curvature is estimated
# Steps must repay their time, which grows with the examples. Training ends when so many steps together lower the loss
# by less than this share of it for each example.
_STALL_STEPS = 25
_LEAST_GAIN_PER_EXAMPLE = 2e-6
_FIRST_SCALE = 0.3  # the multiple of the gradient to step by, until a curvature is known
_LEAST_CURVATURE = 1e-12  # a step that shows less is forgotten
_SUFFICIENT_DECREASE = 1e-4  # Armijo's condition: the share of the promised fall in loss that a step must deliver
_BACKTRACKING = 0.3  # a step that fails it is cut to this share
_SHORTEST_STEP = 1e-4  # training ends when steps have been cut to less
_HUGE_LOSS = 1e30  # stands for infinity, which fast arithmetic does not allow

_inlined = register_jitable(**INLINED, fastmath=True)  # sums may be reordered, which lets them be vectorised


@_inlined
def forward(weights: Floats, values: Floats) -> None:
    """Fill in the nodes' rows of `values`, below the inputs. Hidden nodes squash by x / sqrt(1 + x^2)."""
    first_node = len(values) - len(weights)
    one = values.dtype.type(1)
    for node in range(len(weights)):
        out = values[first_node + node]
        for i in range(len(out)):
            out[i] = 0
        for source in range(first_node + node):
            if weights[node, source] != 0:
                _add(out, weights[node, source], values[source])
        if node < len(weights) - 1:
            for i in range(len(out)):
                out[i] /= np.sqrt(one + out[i] * out[i])


@_inlined
def backward(weights: Floats, values: Floats, targets: Floats, deltas: Floats, gradient: Floats) -> float:
    """Fill in the gradient of half the mean squared error, and return the mean squared error.

    `values` must come from `forward`. `deltas` is working space, for the error's derivative by each node's sum.
    """
    first_node = len(values) - len(weights)
    one = values.dtype.type(1)
    n_examples = values.dtype.type(len(targets))
    error = values.dtype.type(0)
    for node in range(len(weights) - 1, -1, -1):
        delta = deltas[node]
        out = values[first_node + node]
        if node == len(weights) - 1:
            for i in range(len(out)):
                delta[i] = out[i] - targets[i]
                error += delta[i] * delta[i]
        else:
            for i in range(len(out)):
                delta[i] = 0
            for reader in range(node + 1, len(weights)):
                if weights[reader, first_node + node] != 0:
                    _add(delta, weights[reader, first_node + node], deltas[reader])
            for i in range(len(out)):
                # The squashing function's derivative, in terms of its output y, is (1 - y^2)^1.5.
                unsaturated = abs(one - out[i] * out[i])
                delta[i] *= unsaturated * np.sqrt(unsaturated)
        for source in range(first_node + node):
            gradient[node, source] = _dot(delta, values[source]) / n_examples if weights[node, source] != 0 else 0
    return error / n_examples


def _train(
    start: Floats,
    inputs: Floats,
    targets: Floats,
    steps: int,
    rate: float,
    momentum: float,
    decay: float,
    tolerance: float,
    importances: Floats,
) -> Floats:
    """Return the weights after so many steps of Adam, or as soon as the error is within the tolerance.

    `decay` weighs the squared weights against the sum of squared errors, so that more examples mean less shrinkage.
    Unless `importances` is empty, each example's error counts by its size times its importance, and not by its square.
    """
    real = inputs.dtype.type  # constants take the data's precision, or all arithmetic would be in double
    block_values, block_targets = _deal_blocks(start, inputs, targets)
    n_blocks, block_size = block_targets.shape
    deltas = np.empty((len(start), block_size), inputs.dtype)
    block_importances = _deal(importances, n_blocks)
    near_targets = np.empty(block_size, inputs.dtype)
    shrinkage = real(decay / len(targets))
    mean_decay = real(momentum)

    weights = start.copy()
    gradient = np.zeros_like(weights)
    flat_weights = weights.ravel()  # views of the same numbers
    flat_gradient = gradient.ravel()
    means = np.zeros_like(flat_weights)  # running averages of each weight's derivative, and of its square
    squares = np.zeros_like(flat_weights)
    square_bias = 1.0  # the share of `squares` that is still their starting 0
    for step in range(steps):
        block = step % n_blocks
        forward(weights, block_values[block])
        wanted = block_targets[block]
        if len(importances):
            _bring_near(wanted, block_values[block, -1], block_importances[block], near_targets)
            wanted = near_targets
        error = backward(weights, block_values[block], wanted, deltas, gradient)
        if error < tolerance:
            break
        # The rate rises from 0, which spares inherited weights a jolt, and falls to 0, which lets them settle.
        square_bias *= _SQUARE_DECAY
        cooling = min(1.0, _COOLING_PARTS * (1 - step / steps))
        step_size = real(rate * np.sqrt(1 - square_bias) * cooling)
        for i in range(len(flat_weights)):
            slope = flat_gradient[i] + shrinkage * flat_weights[i]
            means[i] = mean_decay * means[i] + (real(1) - mean_decay) * slope
            squares[i] = real(_SQUARE_DECAY) * squares[i] + real(_SQUARE_GAIN) * slope * slope
            flat_weights[i] -= step_size * means[i] / (np.sqrt(squares[i]) + real(_EPSILON))
            may_stay = abs(flat_weights[i]) > real(_LEAST_WEIGHT) or slope == 0
            flat_weights[i] = flat_weights[i] if may_stay else real(_LEAST_WEIGHT)
    return weights


@_inlined
def _bring_near(targets: Floats, outputs: Floats, importances: Floats, near_targets: Floats) -> None:
    """Move each target to where the squared error has the slope of the absolute error times its importance."""
    rounding = outputs.dtype.type(_ABSOLUTE_ROUNDING)
    for i in range(len(targets)):
        error = outputs[i] - targets[i]
        near_targets[i] = outputs[i] - importances[i] * error / (abs(error) + rounding)


@register_jitable
def _deal_blocks(weights: Floats, inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Deal the examples out like cards, latest first, so that each block spans the whole series.

    Returns:
        Each block's `values` for `forward`, and each block's targets.
    """
    n_blocks = (len(targets) + _BLOCK - 1) // _BLOCK
    block_size = len(targets) // n_blocks
    block_values = np.empty((n_blocks, len(inputs) + len(weights), block_size), inputs.dtype)
    for source in range(len(inputs)):
        for block in range(n_blocks):
            for i in range(block_size):
                block_values[block, source, i] = inputs[source, len(targets) - 1 - block - i * n_blocks]
    return block_values, _deal(targets, n_blocks)


@register_jitable
def _deal(numbers: Floats, n_blocks: int) -> Floats:
    """Deal one number for each example in the same way."""
    blocks = np.empty((n_blocks, len(numbers) // n_blocks), numbers.dtype)
    for block in range(n_blocks):
        for i in range(blocks.shape[1]):
            blocks[block, i] = numbers[len(numbers) - 1 - block - i * n_blocks]
    return blocks


def _converge(start: Floats, inputs: Floats, targets: Floats, steps: int, decay: float, tolerance: float) -> Floats:
    """Minimise the same loss as `_train` by L-BFGS, which gets close to a minimum in a sixth of the steps."""
    real = inputs.dtype.type
    shrinkage = real(decay / len(targets))
    values = _workspace(start, inputs)
    deltas = np.empty((len(start), len(targets)), inputs.dtype)

    # The weights on trial, as a matrix and as a flat view of it.
    weights = start.copy()
    gradient = np.zeros_like(start)
    trial = weights.ravel()
    trial_gradient = gradient.ravel()
    # The best weights so far, and the line along which better ones are sought.
    best = trial.copy()
    best_gradient = np.zeros_like(trial)
    best_loss = real(_HUGE_LOSS)
    direction = np.zeros_like(trial)
    step_length = real(1)
    # A ring of the latest steps: the book's s, y and rho.
    moves = np.zeros((_MEMORY, len(best)), inputs.dtype)
    gradient_changes = np.zeros((_MEMORY, len(best)), inputs.dtype)
    inverse_curvatures = np.zeros(_MEMORY, inputs.dtype)
    n_remembered = 0
    shares = np.zeros(_MEMORY, inputs.dtype)
    scale = real(_FIRST_SCALE)

    earlier_loss = best_loss
    for step in range(steps):
        forward(weights, values)
        error = backward(weights, values, targets, deltas, gradient)
        _add(trial_gradient, shrinkage, trial)
        loss = (error + shrinkage * _dot(trial, trial)) / real(2)
        if loss < best_loss + real(_SUFFICIENT_DECREASE) * step_length * _dot(direction, best_gradient):
            slot = n_remembered % _MEMORY
            for i in range(len(best)):
                moves[slot, i] = trial[i] - best[i]
                gradient_changes[slot, i] = trial_gradient[i] - best_gradient[i]
                best[i] = trial[i]
                best_gradient[i] = trial_gradient[i]
                direction[i] = -trial_gradient[i]
            curvature = _dot(moves[slot], gradient_changes[slot])
            inverse_curvatures[slot] = 0
            if step > 0 and curvature > real(_LEAST_CURVATURE):
                inverse_curvatures[slot] = real(1) / curvature
                scale = curvature / _dot(gradient_changes[slot], gradient_changes[slot])
                n_remembered += 1
            _apply_inverse_hessian(direction, moves, gradient_changes, inverse_curvatures, n_remembered, scale, shares)
            best_loss = loss
            step_length = real(1)
        else:
            step_length *= real(_BACKTRACKING)
        if step_length < _SHORTEST_STEP or best_loss < tolerance / 2:
            break
        if step % _STALL_STEPS == 0:
            if best_loss > earlier_loss * real(1 - _LEAST_GAIN_PER_EXAMPLE * len(targets)):
                break
            earlier_loss = best_loss
        for i in range(len(best)):
            trial[i] = best[i] + step_length * direction[i]
    return best.reshape(start.shape)


@_inlined
def _apply_inverse_hessian(
    direction: Floats,
    moves: Floats,
    gradient_changes: Floats,
    inverse_curvatures: Floats,
    n_remembered: int,
    scale: Floats,
    shares: Floats,
) -> None:
    """Bend `direction` by the remembered curvature: L-BFGS's two-loop recursion. `shares` is working space."""
    for position in range(n_remembered + _MEMORY - 1, n_remembered - 1, -1):  # newest first
        slot = position % _MEMORY
        shares[slot] = inverse_curvatures[slot] * _dot(moves[slot], direction)
        _add(direction, -shares[slot], gradient_changes[slot])
    direction *= scale
    for position in range(n_remembered, n_remembered + _MEMORY):
        slot = position % _MEMORY
        correction = inverse_curvatures[slot] * _dot(gradient_changes[slot], direction)
        _add(direction, shares[slot] - correction, moves[slot])


def _output(weights: Floats, inputs: Floats) -> Floats:
    """Return the network's output for each example."""
    values = _workspace(weights, inputs)
    forward(weights, values)
    return values[-1]


@register_jitable
def _workspace(weights: Floats, inputs: Floats) -> Floats:
    """Return `values` for `forward`: the inputs, and below them an unfilled row for each node."""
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


train = kernel(_train, fastmath=True)
converge = kernel(_converge, fastmath=True)
output = kernel(_output, fastmath=True)
