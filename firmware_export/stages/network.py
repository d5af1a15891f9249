"""An integer network's weights, packed in the order that the core's kernel reads them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..c_text import Table, struct_table, table
from ..fixed_point import padded
from ..quantise import TANH_TABLE, IntegerLayer, IntegerNetwork

Array = NDArray[Any]

TANH = table(
    "tanh_table",
    "From -4 in steps of 1/16. The high half is 8191 tanh, the low 16 times its rise",
    TANH_TABLE,
    "i4",
)

_FEW_INPUTS = 12
_SMALL_LAYER = 128  # weights: below this, a kernel's own flash outweighs theirs


@dataclass(frozen=True)
class Shape:
    """A kernel makes `rows` outputs at once, in `chunks` unrolled runs over `chunk` inputs."""

    inputs: int
    outputs: int
    rows: int
    step: int  # neighbouring inputs whose weights lie together in a row
    chunk: int
    chunks: int
    in_registers: bool = False  # the inputs are few enough to be loaded only once

    @property
    def padded_inputs(self) -> int:
        return self.chunk * self.chunks

    @property
    def padded_outputs(self) -> int:
        return padded(self.outputs, self.rows)


@dataclass(frozen=True, eq=False)
class DenseLayer:
    name: str
    shape: Shape
    activation: str
    fraction_bits: int
    sum_shift: int


@dataclass(frozen=True, eq=False)
class Dense:
    name: str
    reference: IntegerNetwork
    layers: list[DenseLayer]
    tables: list[Table]
    template = "network"

    @property
    def score_bits(self) -> int:
        return self.reference.score_bits

    @property
    def classes(self) -> int:
        return self.layers[-1].shape.outputs

    @property
    def score_room(self) -> int:
        return self.layers[-1].shape.padded_outputs

    @property
    def rooms(self) -> list[int]:
        """The length of each layer's array of inputs."""
        written = [0, *(layer.shape.padded_outputs for layer in self.layers)]
        return [max(n, layer.shape.padded_inputs) for n, layer in zip(written, self.layers, strict=False)]

    def scores(self, features: Array, fixed: Array) -> Array:
        return self.reference(fixed)[0] * 2.0**-self.score_bits


def kernel_shape(inputs: int, outputs: int, weight_bits: int, simd: bool) -> Shape:
    if simd and inputs <= _FEW_INPUTS:
        chunk = padded(inputs, 32 // weight_bits)
        return Shape(inputs, outputs, next(n for n in (3, 2, 1) if outputs % n == 0), chunk, chunk, 1, True)
    # More rows share each load of an input, until padding wastes more than that saves.
    rows = min((4, 3, 2), key=lambda n: padded(outputs, n) * (3 + 1 / n))
    if not simd and inputs * outputs < _SMALL_LAYER and outputs % 2 == 0:
        rows = 2
    step, chunks = 4 if simd else 1, -(-inputs // (32 if simd else 16))
    return Shape(inputs, outputs, rows, step, padded(-(-inputs // chunks), step), chunks)


def plan_dense(name: str, network: IntegerNetwork, simd: bool) -> Dense:
    tables = [
        struct_table(
            f"{name}_inputs",
            "The feature behind each input, its gain for scaled(), and its centre",
            "network_input",
            feature=(network.columns, "u2"),
            gain=(network.gain, "u2"),
            centre=(network.centre, "i4"),
        )
    ]
    layers = []
    for number, layer in enumerate(network.layers, 1):
        outputs, inputs = layer.weights.shape
        shape = kernel_shape(inputs, outputs, network.weight_bits, simd)
        layers.append(
            DenseLayer(f"{name}_layer{number}", shape, layer.activation, layer.fraction_bits, layer.shifts[0])
        )
        tables += _layer_tables(layers[-1].name, layer, shape, network.weight_bits, simd)
    return Dense(name, network, layers, tables)


def _layer_tables(name: str, layer: IntegerLayer, shape: Shape, bits: int, simd: bool) -> list[Table]:
    extra = shape.padded_outputs - shape.outputs
    weights = np.pad(layer.weights, [(0, extra), (0, shape.padded_inputs - shape.inputs)])
    groups = shape.padded_outputs // shape.rows
    weights = weights.reshape(groups, shape.rows, -1, shape.step).swapaxes(1, 2)
    about = f"{shape.outputs} x {shape.inputs} int{bits} weights, {shape.rows} row(s) at a time"
    if not simd:
        weights, about = weights + 2 ** (bits - 1), f"{about}, each plus {2 ** (bits - 1)}"
    elif bits == 8:
        weights, about = weights.reshape(-1, 4)[:, [0, 2, 1, 3]], f"{about}, in fours ordered 0, 2, 1, 3"
    return [
        table(f"{name}_weights", about, weights.reshape(groups, -1), f"{'i' if simd else 'u'}{bits // 8}"),
        struct_table(
            f"{name}_outputs",
            f"Each output's multiplier{', Q16,' * simd} and its bias, Q{layer.fraction_bits}"
            + ", plus 4" * (layer.activation == "tanh"),
            "network_output",
            multiplier=(np.pad(layer.multiplier, (0, extra)), "i4"),
            bias=(
                np.pad(
                    layer.bias + (4 << layer.fraction_bits if layer.activation == "tanh" else 0), (0, extra)
                ),
                "i4",
            ),
        ),
    ]
