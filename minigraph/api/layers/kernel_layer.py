"""What dense and convolutional layers share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api.layers import named
from minigraph.api.layers.base import Layer
from minigraph.framework import TensorShape


class KernelLayer(Layer):
    """Computes `activation(some product of the inputs and a kernel + bias)`."""

    def __init__(
        self,
        activation: Any,
        use_bias: bool,
        initializers: Sequence[Any],
        regularizers: Sequence[Any],
        constraints: Sequence[Any],
        **kwargs: Any,
    ) -> None:
        """Each sequence is a pair: for the kernel, and for the bias."""
        super().__init__(**kwargs)
        self.activation = named.activation(activation)
        self.use_bias = use_bias
        self.kernel_initializer, self.bias_initializer = map(named.initializer, initializers)
        self.kernel_regularizer, self.bias_regularizer = map(named.regularizer, regularizers)
        self.kernel_constraint, self.bias_constraint = map(named.constraint, constraints)

    def _known_size(self, input_shape: Any, axis: int) -> int:
        size: int | None = TensorShape(input_shape).as_list()[axis]
        if size is None:
            is_dense = not hasattr(self, "kernel_size")
            which = "last dimension of the inputs to `Dense`" if is_dense else "channel dimension of the inputs"
            raise ValueError(
                f"The {which} should be defined, since the layer {self.name} needs it to make its weights, but "
                f"their shape is {input_shape}. Give it with `set_shape` or `reshape`."
            )
        return size

    def _add_own(self, name: str, shape: Sequence[int], role: str | None = None) -> Any:
        """Adds a weight with the attributes `ROLE_initializer`, `ROLE_regularizer` and `ROLE_constraint`."""
        options = {key: getattr(self, f"{role or name}_{key}") for key in ("initializer", "regularizer", "constraint")}
        return self.add_weight(name, shape, **options)

    def _finish_building(self, outputs: int) -> None:
        self.bias = self._add_own("bias", [outputs]) if self.use_bias else None
        self.built = True

    def _activate(self, outputs: Any) -> Any:
        return outputs if self.activation is None else self.activation(outputs)
