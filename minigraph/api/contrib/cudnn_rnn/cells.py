"""Cells that compute what the cuDNN layers do, from the variables that those store in checkpoints."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib.rnn.blocks import LSTMBlockCell
from minigraph.api.layers.named import ONES, ZEROS
from minigraph.api.nn.rnn_cell import GRUCell
from minigraph.api.nn.rnn_cell.cells import affine
from minigraph.ops import arrays, maths, nn


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    """An LSTM that adds nothing to its forget gate."""

    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, forget_bias=0.0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(GRUCell):
    """A GRU whose reset gate scales the state after its projection, not before."""

    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, inputs_shape: Any) -> None:
        width, units, first = self._input_width(inputs_shape), self._num_units, self._kernel_initializer
        self._gate_kernel = self.add_weight("gates/kernel", [width + units, 2 * units], initializer=first)
        self._gate_bias = self.add_weight("gates/bias", [2 * units], initializer=ONES)
        heights = {"candidate/input_projection": width, "candidate/hidden_projection": units}
        kernels = [self.add_weight(f"{name}/kernel", [heights[name], units], initializer=first) for name in heights]
        self._projections = [
            *zip(kernels, (self.add_weight(f"{name}/bias", [units], initializer=ZEROS) for name in heights))
        ]
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        reset, keep = arrays.split(maths.sigmoid(affine(inputs, state, self._gate_kernel, self._gate_bias)), 2, 1)
        seen, recalled = (
            nn.bias_add(maths.matmul(x, kernel), bias) for x, (kernel, bias) in zip((inputs, state), self._projections)
        )
        output = keep * state + (1 - keep) * maths.tanh(seen + reset * recalled)
        return output, output
