"""A small dense network in NumPy. It starts in no time, and its weights are plain numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from etd.detector.learners.arrays import pack_arrays, unpack_arrays
from etd.windows import mean, spread

BATCH, PREDICT_BATCH = 256, 768
LIMIT = 4
"""Inputs are cut off at this many standard deviations."""

LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From outputs and their targets to the gradient of each example's loss."""


@dataclass(frozen=True)
class DenseNetwork:
    """Standardised inputs, with gaps at the mean, then ReLU layers whose last row is the bias."""

    centre: np.ndarray
    scale: np.ndarray
    layers: list[np.ndarray]

    @classmethod
    def fit(
        cls,
        inputs: np.ndarray,
        targets: np.ndarray,
        gradient: LossGradient,
        widths: tuple[int, ...],
        steps: int,
        seed: int,
        decay: float,
        dropout: float = 0.0,
    ) -> Self:
        """Adam (Kingma and Ba 2015) with decoupled weight decay, and a rate that falls to zero."""
        rng = np.random.default_rng(seed)
        sample = inputs[:: len(inputs) // 10_000 + 1].T
        centre, scale = np.nan_to_num(mean(sample)), np.nan_to_num(spread(sample)) + 1e-3
        layers = [
            (rng.normal(size=(fan_in + 1, fan_out)) / np.sqrt(2 * fan_in)).astype(np.float32)
            for fan_in, fan_out in pairwise((inputs.shape[1], *widths))
        ]
        network = cls(centre.astype(np.float32), scale.astype(np.float32), layers)
        inputs = network._standardised(inputs)
        moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
        for step in range(steps):
            rows = rng.integers(0, len(inputs), BATCH)
            batch = inputs[rows]
            if dropout:
                batch *= (rng.random(batch.shape, np.float32) > dropout) / np.float32(1 - dropout)
            *values, outputs = network._forward(batch)
            error = gradient(outputs, targets[rows]).astype(np.float32) / BATCH
            rate = 0.006 * min((step + 1) / 50, 1 - step / steps)
            for layer, value, (first, second) in zip(
                layers[::-1], values[::-1], moments[::-1], strict=True
            ):
                slope = np.vstack([value.T @ error, error.sum(axis=0)])
                if value is not batch:
                    error = (error @ layer[:-1].T) * (value > 0)
                first += 0.1 * (slope - first)
                second += max(0.01, 1 / (step + 1)) * (slope**2 - second)
                layer -= rate * (first / (np.sqrt(second) + 1e-7) + decay * layer)
        return network

    def in_double_precision(self) -> Self:
        """Slower, but a row's output then never depends on its place among the other rows."""
        return replace(self, layers=[layer.astype(float) for layer in self.layers])

    def _standardised(self, inputs: np.ndarray) -> np.ndarray:
        values = inputs - self.centre
        values /= self.scale
        values[np.isnan(values)] = 0
        return values.clip(-LIMIT, LIMIT, out=values)

    def _forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        values = [inputs]
        for layer in self.layers:
            output = values[-1] @ layer[:-1]
            output += layer[-1]
            values.append(output if layer is self.layers[-1] else np.maximum(output, 0, out=output))
        return values

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        # BLAS rounds differently for each shape; one shape keeps a row's output the same anywhere.
        outputs = np.empty((len(inputs), self.layers[-1].shape[1]), dtype=np.float32)
        batch = np.zeros((PREDICT_BATCH, inputs.shape[1]), dtype=np.float32, order="F")
        for start in range(0, len(inputs), PREDICT_BATCH):
            part = inputs[start : start + PREDICT_BATCH]
            batch[: len(part)] = part
            output = self._forward(self._standardised(batch))[-1]
            outputs[start : start + PREDICT_BATCH] = output[: len(part)]
        return outputs

    def to_bytes(self) -> bytes:
        return pack_arrays([self.centre, self.scale, *self.layers])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        centre, scale, *layers = unpack_arrays(content)
        return cls(centre, scale, layers)
