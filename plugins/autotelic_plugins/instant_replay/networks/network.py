"""A small multilayer perceptron, trained by Adam."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import define
from numpy.typing import NDArray

from autotelic import Array, Rng, tracked

Floats = NDArray[Any]
"""Training is in single precision, which is twice as fast."""

Loss = Callable[[Floats], tuple[float, Floats]]
"""From a batch of outputs to the loss and its gradient."""


@define
class Network:
    """Hidden layers of tanh or ReLU units, and a linear output. `weights` has each layer's matrix and then its bias."""

    weights: list[Floats]
    relu: bool

    @classmethod
    def fresh(cls, sizes: Sequence[int], relu: bool, rng: Rng) -> "Network":
        layers = [(rng.normal(0, ((1 + relu) / n) ** 0.5, (n, m)), np.zeros(m)) for n, m in pairwise(sizes)]
        return cls([array.astype(np.float32) for layer in layers for array in layer], relu)

    def layers(self, inputs: Floats) -> list[Floats]:
        """The inputs, each hidden layer's activity, and the outputs."""
        found = [inputs.astype(self.weights[0].dtype, copy=False)]
        for matrix, bias in zip(self.weights[:-2:2], self.weights[1:-2:2], strict=True):
            sums = found[-1] @ matrix + bias
            found.append(np.maximum(sums, 0, out=sums) if self.relu else np.tanh(sums, out=sums))
        return [*found, self.decode(found[-1])]

    def decode(self, hidden: Floats) -> Floats:
        """The outputs, with `hidden` put on the last hidden layer."""
        return np.asarray(hidden @ self.weights[-2] + self.weights[-1])

    def absorb(self, mean: Floats, deviation: Floats) -> None:
        """Having learned from standardised inputs and outputs, take and give them as they are from now on."""
        weights = self.weights
        weights[0] = weights[0] / deviation[:, None]
        weights[1] = weights[1] - mean @ weights[0]
        weights[-2], weights[-1] = weights[-2] * deviation, weights[-1] * deviation + mean

    def gradients(self, inputs: Floats, loss: Loss) -> tuple[float, list[Floats]]:
        *activities, outputs = self.layers(inputs)
        value, error = loss(outputs)
        found: list[Floats] = []
        for depth in reversed(range(len(activities))):
            activity = activities[depth]
            found = [activity.T @ error, error.sum(axis=0), *found]
            if depth:
                error = (error @ self.weights[2 * depth].T) * (activity > 0 if self.relu else 1 - activity**2)
        return value, found

    def train(self, batch: Callable[[], tuple[Floats, Loss]], updates: int, rate: float) -> Array:
        """Adam, with a rate that falls linearly to 0. Returns up to 50 rows of (updates, mean loss)."""
        means, squares = ([np.zeros_like(array) for array in self.weights] for _ in range(2))
        values = []
        for update in tracked(range(1, updates + 1), "training a network"):
            value, gradients = self.gradients(*batch())
            step = rate * (1 - (update - 1) / updates) * (1 - 0.999**update) ** 0.5 / (1 - 0.9**update)
            for array, gradient, mean, square in zip(self.weights, gradients, means, squares, strict=True):
                gradient += 1e-12  # A dead unit's averages would decay into subnormal numbers, which are very slow.
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient * gradient - square)
                array -= step * mean / (np.sqrt(square) + 1e-8)
            values.append(value)
        stretches = np.array_split(np.array(values), min(50, updates))
        return np.column_stack([np.cumsum([len(part) for part in stretches]), [part.mean() for part in stretches]])


def standards(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and deviation, with 1 for a column that never changes."""
    deviation = rows.std(axis=0)
    return rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, deviation, 1)


def squared_error(targets: Floats) -> Loss:
    def loss(outputs: Floats) -> tuple[float, Floats]:
        error = outputs - targets
        return float(np.vdot(error, error)) / error.size, error * (2 / error.size)

    return loss


def with_motor_error(loss: Loss, low: Network, motors: Floats, weight: float) -> Loss:
    """`loss`, plus `weight` times the squared error of the motors that `low` decodes from the outputs."""
    matrix, bias = low.weights[-2][:, -motors.shape[1] :], low.weights[-1][-motors.shape[1] :]

    def both(outputs: Floats) -> tuple[float, Floats]:
        (value, gradient), (extra, slope) = loss(outputs), squared_error(motors)(outputs @ matrix + bias)
        return value + weight * extra, gradient + weight * slope @ matrix.T

    return both
