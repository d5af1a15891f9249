"""A network in integers, and the numpy reference that the generated C equals bit for bit.

Inputs and activations have 14 bits. A layer's output is (sum of weight * input) * multiplier + bias, with a
multiplier for each output. The weights are scaled so that no input can overflow either step.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..common.errors import InputError
from ..models.stages.classifiers import Layer, Network
from ..models.stages.projection import Projection
from .fixed_point import FEATURE_LIMIT, pack_gain, scaled, unpack_gain

Array = NDArray[Any]

ACTIVATION_LIMIT = 2**13 - 1
# tanh from -4 to 4. Its ends are moved halfway to the limits, as they stand for all that lies beyond.
_TANH = np.rint(np.tanh([-4.35, *np.arange(-63, 64) / 16, 4.35]) * ACTIVATION_LIMIT).astype(np.int64)
TANH_TABLE = (_TANH[:-1] << 16) + (np.diff(_TANH) << 4)
_LARGEST_ROW_SUM = 2**18  # of the weights' magnitudes
_INPUT_HEADROOM = 2  # times the furthest that calibration goes
_RELU_HEADROOM = 4
_CALIBRATION_ROWS = 512
_COLUMNS_TOGETHER = 160  # in rounding, whose time grows with the cube of this


@dataclass(frozen=True, eq=False)
class IntegerLayer:
    weights: Array  # outputs x inputs
    multiplier: Array
    shifts: tuple[int, int]  # to the right, before and after multiplying
    bias: Array
    fraction_bits: int  # of the output before its activation
    activation: Literal["tanh", "relu", "scores"]

    def __call__(self, x: Array) -> Array:
        # Floating point is exact here, as the sums are below 2^31, and much faster.
        sums = (x.astype(float) @ self.weights.T.astype(float)).astype(np.int64)
        y, bits = (
            ((sums >> self.shifts[0]) * self.multiplier >> self.shifts[1]) + self.bias,
            self.fraction_bits,
        )
        if self.activation == "relu":
            return (y >> bits).clip(0, ACTIVATION_LIMIT)
        if self.activation == "tanh":
            y = (y + (4 << bits)).clip(0, (8 << bits) - 1)
            entry, past = TANH_TABLE[y >> bits - 4], y << 16 >> bits & 0xFFF
            return entry + (entry & 0xFFFF) * past >> 16
        return y


@dataclass(frozen=True, eq=False)
class IntegerNetwork:
    columns: Array
    centre: Array
    gain: Array  # packed, as `fixed_point.scaled` takes it
    layers: tuple[IntegerLayer, ...]
    weight_bits: int

    @property
    def score_bits(self) -> int:
        return self.layers[-1].fraction_bits

    def inputs(self, features: Array) -> Array:
        return scaled(features[:, self.columns] - self.centre, self.gain).clip(
            -ACTIVATION_LIMIT, ACTIVATION_LIMIT
        )

    def __call__(self, features: Array) -> tuple[Array, Array]:
        """Fixed-point features -> each record's integer scores, and whether anything saturated."""
        x = self.inputs(features)
        saturated = (np.abs(x) == ACTIVATION_LIMIT).any(axis=1)
        for layer in self.layers:
            x = layer(x)
            if layer.activation == "relu":
                saturated |= (x == ACTIVATION_LIMIT).any(axis=1)
        return x, saturated


def folded_layers(network: Network, projection: Projection) -> list[Layer]:
    """The same function of (features - centre) in tanh and relu layers only, and a linear last one."""
    first = network.layers[0]
    folded = first.weights if projection.components is None else first.weights @ projection.components
    weights, bias, layers = folded * projection.scale, first.bias, []
    for number, layer in enumerate(network.layers):
        if number:
            weights, bias = layer.weights @ weights, layer.weights @ bias + layer.bias
        if layer.activation == "identity":
            continue
        # logistic(x) = (1 + tanh(x / 2)) / 2
        half = 0.5 if layer.activation == "logistic" else 1.0
        layers.append(Layer(weights * half, bias * half, "relu" if layer.activation == "relu" else "tanh"))
        weights, bias = np.eye(len(bias)) * half, np.full(len(bias), 1 - half)
    # What every class's score shares decides nothing, and would only use up range.
    return [*layers, Layer(weights - np.median(weights, axis=0), bias - np.median(bias))]


def quantise(
    network: Network,
    projection: Projection,
    examples: Array,
    reach: Array,
    feature_bits: Array,
    weight_bits: int,
    simd: bool,
) -> IntegerNetwork:
    """`examples` are fixed-point features. No input saturates within `reach` of its centre."""
    columns = projection.columns
    step = 2.0 ** -feature_bits[columns]
    centre = np.rint(projection.centre / step).clip(-FEATURE_LIMIT, FEATURE_LIMIT).astype(np.int64)
    highest, lowest = examples.max(axis=0)[columns], examples.min(axis=0)[columns]
    furthest = _INPUT_HEADROOM * np.maximum(highest - centre, centre - lowest)
    gain = pack_gain(ACTIVATION_LIMIT / np.maximum(furthest, reach / step).clip(2**13))
    quantised = IntegerNetwork(columns, centre, gain, (), weight_bits)

    examples = examples[:: -(-len(examples) // _CALIBRATION_ROWS)]
    exact = examples[:, columns] * step - projection.centre
    x, unit = quantised.inputs(examples), step / unpack_gain(gain)
    layers = []
    for layer in folded_layers(network, projection):
        before = exact @ layer.weights.T + layer.bias
        output_unit = np.ones(len(layer.bias))
        if layer.activation == "relu":
            spread = np.abs(before).max(axis=0)
            largest = np.maximum(before.max(axis=0), spread / 4).clip(1e-12)
            output_unit = _RELU_HEADROOM * largest / ACTIVATION_LIMIT
        weights = layer.weights * unit / output_unit[:, None]
        layers.append(_integer_layer(weights, x, before / output_unit, layer.activation, weight_bits, simd))
        exact, x = layer(exact), layers[-1](x)
        unit = output_unit / ACTIVATION_LIMIT if layer.activation == "tanh" else output_unit
    return replace(quantised, layers=tuple(layers))


def _integer_layer(
    weights: Array, x: Array, wanted: Array, activation: str, weight_bits: int, simd: bool
) -> IntegerLayer:
    """The layer whose outputs for the integers `x` are closest to `wanted`."""
    largest = 2 ** (weight_bits - 1) - 1
    magnitudes = np.abs(weights)
    # Rounding moves each weight by at most 2.
    unit = np.maximum(
        magnitudes.max(axis=1) / largest, magnitudes.sum(axis=1) / (_LARGEST_ROW_SUM - 2 * x.shape[1])
    )
    # With SIMD one instruction multiplies by 15 bits and drops 16; without, 8 bits must do.
    shifts, multiplier_bits = (0, 16), 15
    if not simd:
        largest_sum = ACTIVATION_LIMIT * min(largest * x.shape[1], _LARGEST_ROW_SUM)
        shifts, multiplier_bits = (max(largest_sum.bit_length() - 22, 0), 0), 8
    offset = np.abs(wanted.mean(axis=0) - weights @ x.mean(axis=0)).max()
    finest = max(unit.max() * 1.01 * 2.0 ** (sum(shifts) - multiplier_bits), offset / 2**28, 1e-30)
    bits = min(24, -int(np.frexp(finest)[1]))
    if bits < {"tanh": 4, "relu": 0}.get(activation, -16):
        raise InputError(
            "the network's weights are too large for 32-bit sums. Scale its inputs and train again."
        )
    multiplier = np.ceil(unit * 2.0 ** (sum(shifts) + bits)).clip(1).astype(np.int64)
    whole = _rounded(weights / (multiplier * 2.0 ** -(sum(shifts) + bits))[:, None], x).clip(
        -largest, largest
    )
    # The bias takes up whatever error rounding leaves on average.
    bias = (wanted * 2.0**bits - x @ whole.T * multiplier / 2 ** sum(shifts)).mean(axis=0)
    kind = "tanh" if activation == "tanh" else "relu" if activation == "relu" else "scores"
    rounding = (multiplier / 2 if shifts[0] else 0) + (2.0**bits / 2 if kind == "relu" else 0)
    bias = np.rint(bias + rounding).clip(-(2**29), 2**29)
    return IntegerLayer(whole.astype(np.int64), multiplier, shifts, bias.astype(np.int64), bits, kind)


def _rounded(weights: Array, x: Array) -> Array:
    """Rounds a column at a time, and lets the later columns make up for the error on inputs like `x`."""
    if x.shape[1] > _COLUMNS_TOGETHER:
        halves = zip(np.array_split(weights, 2, axis=1), np.array_split(x, 2, axis=1), strict=True)
        return np.hstack([_rounded(*half) for half in halves])
    centred = x - x.mean(axis=0)
    moments = centred.T @ centred
    moments += np.eye(len(moments)) * (0.01 * np.trace(moments) / len(moments) + 1)
    factor = np.linalg.cholesky(np.linalg.inv(moments))
    columns, aim = weights.T.copy(), weights.T
    for i in range(len(columns)):
        whole = np.rint(columns[i]).clip(np.ceil(aim[i] - 2), np.floor(aim[i] + 2))
        columns[i + 1 :] -= np.outer(factor[i + 1 :, i] / factor[i, i], columns[i] - whole)
        columns[i] = whole
    return columns.T
