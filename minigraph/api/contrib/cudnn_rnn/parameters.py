"""The one vector that holds a cuDNN layer's parameters, and their form in checkpoints, which is that of cells.

The vector has the matrices of each layer and direction in turn, and then their biases in the same order. Each of those
has a matrix for the inputs and then one for the state, with a block of rows for each gate.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from minigraph.api.train.saveables import SaveableObject, SaveSpec
from minigraph.ops import arrays, state

LINEAR_INPUT, UNIDIRECTIONAL, BIDIRECTIONAL = "linear_input", "unidirectional", "bidirectional"


class Weights(NamedTuple):
    """The parameters of one direction of one layer."""

    input_kernel: Any
    state_kernel: Any
    input_bias: Any
    state_bias: Any


def direction_count(direction: str) -> int:
    if direction not in (UNIDIRECTIONAL, BIDIRECTIONAL):
        raise ValueError(f"Invalid direction: {direction}, expecting {UNIDIRECTIONAL} or {BIDIRECTIONAL}")
    return 1 + (direction == BIDIRECTIONAL)


def check_input_mode(input_mode: str) -> None:
    if input_mode not in (LINEAR_INPUT, "skip_input", "auto_select"):
        raise ValueError(f"Invalid input_mode: {input_mode}, expecting linear_input, skip_input or auto_select")


class Converter:
    """Turns a layer's vector into the variables of its cells, and back."""

    _GATE_COUNT = 1
    _CELL = "basic_rnn_cell"
    _PARTS: Sequence[str] = ("",)

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_size: int,
        num_proj: int | None = None,
        input_mode: str = LINEAR_INPUT,
        direction: str = UNIDIRECTIONAL,
    ) -> None:
        check_input_mode(input_mode)
        if num_proj or input_mode == "skip_input" or (input_mode == "auto_select" and input_size == num_units):
            raise NotImplementedError("The cuDNN layers take no num_proj, and no input_mode that skips the inputs.")
        self._units, self._directions = num_units, direction_count(direction)
        layer_widths = [input_size] + [self._directions * num_units] * (num_layers - 1)
        self._widths = [width for width in layer_widths for _ in range(self._directions)]

    def _gate_shapes(self) -> list[tuple[int, int]]:
        units = self._units
        return [(units, size) for width in self._widths for size in (width, units) for _ in range(self._GATE_COUNT)]

    def _unpacked(self, vector: Any) -> list[Weights]:
        height, count = self._GATE_COUNT * self._units, len(self._widths)
        shapes = [[height, size] for width in self._widths for size in (width, self._units)] + [[height]] * (2 * count)
        parts = [*map(arrays.reshape, arrays.split(vector, [*map(math.prod, shapes)]), shapes)]
        kernels, biases = parts[: 2 * count], parts[2 * count :]
        return [*map(Weights, kernels[::2], kernels[1::2], biases[::2], biases[1::2])]

    def _names(self, kind: str) -> list[str]:
        sides = [divmod(number, self._directions) for number in range(len(self._widths))]
        scopes = [
            f"stack_bidirectional_rnn/cell_{layer}/bidirectional_rnn/{('fw', 'bw')[side]}"
            if self._directions == 2
            else f"rnn/multi_rnn_cell/cell_{layer}"
            for layer, side in sides
        ]
        return [f"{scope}/{self._CELL}/{part}{kind}" for scope in scopes for part in self._PARTS]

    def _reordered(self, rows: Any) -> Any:
        """Goes from cuDNN's order of the gates to the cell's, or back."""
        return rows

    def _to_cell(self, weights: Weights) -> tuple[list[Any], list[Any]]:
        kernel = self._reordered(arrays.concat(weights[:2], 1))
        return [arrays.transpose(kernel)], [self._reordered(weights.input_bias + weights.state_bias)]

    def _from_cell(self, width: int, kernels: Sequence[Any], biases: Sequence[Any]) -> Weights:
        kernel, half = self._reordered(arrays.transpose(kernels[0])), self._reordered(biases[0]) * 0.5
        for_inputs, for_state = arrays.split(kernel, [width, self._units], 1)
        return Weights(for_inputs, for_state, half, half)

    def opaque_to_tf_canonical(self, opaque_param: Any) -> tuple[list[Any], list[Any]]:
        """The kernels of all the cells, and their biases."""
        cells = [self._to_cell(each) for each in self._unpacked(opaque_param)]
        return [x for kernels, _ in cells for x in kernels], [x for _, biases in cells for x in biases]

    def tf_canonical_to_opaque(self, tf_canonicals: Sequence[Any]) -> Any:
        """The vector for a list of the kernels of all the cells and then their biases."""
        size, count = len(self._PARTS), len(self._widths)
        if len(tf_canonicals) != 2 * size * count:
            raise ValueError(f"Expected {size * count} kernels and as many biases, not {len(tf_canonicals)} in all.")
        groups = [tf_canonicals[start : start + size] for start in range(0, len(tf_canonicals), size)]
        cells = [*map(self._from_cell, self._widths, groups[:count], groups[count:])]
        return flattened([*(x for each in cells for x in each[:2]), *(x for each in cells for x in each[2:])])


def flattened(parts: Sequence[Any]) -> Any:
    return arrays.concat([arrays.reshape(part, [-1]) for part in parts], 0)


class CudnnParamsFormatConverterTanh(Converter):
    """Converts between the parameters of `CudnnRNNTanh` and of `BasicRNNCell`."""


class CudnnParamsFormatConverterRelu(Converter):
    """Converts between the parameters of `CudnnRNNRelu` and of `BasicRNNCell`."""


class CudnnParamsFormatConverterLSTM(Converter):
    """Converts between the parameters of `CudnnLSTM` and of `CudnnCompatibleLSTMCell`."""

    _GATE_COUNT = 4
    _CELL = "cudnn_compatible_lstm_cell"

    def _reordered(self, rows: Any) -> Any:
        write, second, third, read = arrays.split(rows, 4)
        return arrays.concat([write, third, second, read], 0)


class CudnnParamsFormatConverterGRU(Converter):
    """Converts between the parameters of `CudnnGRU` and of `CudnnCompatibleGRUCell`."""

    _GATE_COUNT = 3
    _CELL = "cudnn_compatible_gru_cell"
    _PARTS = ("gates/", "candidate/input_projection/", "candidate/hidden_projection/")

    def _to_cell(self, weights: Weights) -> tuple[list[Any], list[Any]]:
        gates, candidate = zip(*(arrays.split(x, [2 * self._units, self._units]) for x in weights))
        kernels, biases = super()._to_cell(Weights(*gates))
        return [*kernels, *map(arrays.transpose, candidate[:2])], [*biases, *candidate[2:]]

    def _from_cell(self, width: int, kernels: Sequence[Any], biases: Sequence[Any]) -> Weights:
        gates, candidate = (
            super()._from_cell(width, kernels, biases),
            [*map(arrays.transpose, kernels[1:]), *biases[1:]],
        )
        return Weights(*(arrays.concat(pair, 0) for pair in zip(gates, candidate)))


class Saveable(SaveableObject):
    """Has a saver store a layer's vector as the variables of its cells."""

    _CONVERTER: type[Converter]

    def __init__(
        self,
        opaque_params: Any,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = LINEAR_INPUT,
        direction: str = UNIDIRECTIONAL,
        scope: Any = None,
        name: str = "cudnn_rnn_saveable",
    ) -> None:
        self._vector = opaque_params
        self.format_converter = converter = self._CONVERTER(
            num_layers, num_units, input_size, None, input_mode, direction
        )
        kernels, biases = converter.opaque_to_tf_canonical(opaque_params)
        prefix = f"{getattr(scope, 'name', scope)}/" if scope else ""
        named = zip([*kernels, *biases], converter._names("kernel") + converter._names("bias"))
        super().__init__(None, [SaveSpec(tensor, "", prefix + key) for tensor, key in named], name)

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Sequence[Any] | None) -> Any:
        return state.assign(self._vector, self.format_converter.tf_canonical_to_opaque(restored_tensors))


class CudnnLSTMSaveable(Saveable):
    """Stores the parameters of a `CudnnLSTM`."""

    _CONVERTER = CudnnParamsFormatConverterLSTM


class CudnnGRUSaveable(Saveable):
    """Stores the parameters of a `CudnnGRU`."""

    _CONVERTER = CudnnParamsFormatConverterGRU


class CudnnRNNTanhSaveable(Saveable):
    """Stores the parameters of a `CudnnRNNTanh`."""

    _CONVERTER = CudnnParamsFormatConverterTanh


class CudnnRNNReluSaveable(Saveable):
    """Stores the parameters of a `CudnnRNNRelu`."""

    _CONVERTER = CudnnParamsFormatConverterRelu
