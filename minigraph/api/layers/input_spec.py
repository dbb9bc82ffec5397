"""What a layer demands of its inputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from minigraph.framework import TensorShape, as_dtype, dimension_value, nest


class InputSpec:
    """The type, rank and sizes of one input. `axes` maps axes to sizes. None, there or anywhere, allows anything."""

    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: Mapping[int, Any] | None = None,
    ) -> None:
        self.dtype = None if dtype is None else as_dtype(dtype).name
        self.shape = shape
        self.ndim = ndim if shape is None else len(shape)
        self.max_ndim = max_ndim
        self.min_ndim = min_ndim
        self.axes = {int(axis): size for axis, size in (axes or {}).items()}

    def __repr__(self) -> str:
        return f"InputSpec({', '.join(f'{name}={value}' for name, value in vars(self).items() if value)})"


def _mismatch(spec: InputSpec, x: Any) -> str | None:
    shape = TensorShape(x.shape)
    if spec.dtype is not None and x.dtype.base_dtype.name != spec.dtype:
        return f"expected dtype={spec.dtype}, found dtype={x.dtype.base_dtype.name}"
    bounds = {"ndim": spec.ndim, "max_ndim": spec.max_ndim, "min_ndim": spec.min_ndim}
    if shape.rank is None:
        needs_rank = any(bound is not None for bound in bounds.values())
        return "its rank is undefined, but the layer requires a defined rank" if needs_rank else None
    for name, bound in bounds.items():
        if bound is not None and bound != shape.rank and name != ("max_ndim" if shape.rank < bound else "min_ndim"):
            return f"expected {name}={bound}, found ndim={shape.rank} in the shape {shape}"
    for axis, size in spec.axes.items():
        if dimension_value(size) is not None and shape.as_list()[axis] not in (None, dimension_value(size)):
            return f"expected axis {axis} of input shape to have value {size} but received input with shape {shape}"
    if spec.shape is not None and not shape.is_compatible_with(spec.shape):
        return f"expected shape={spec.shape}, found shape={shape}"
    return None


def check_inputs(specs: Any, inputs: Any, layer_name: str) -> None:
    """Raises `ValueError` unless each input meets its spec."""
    if not specs:
        return
    specs, inputs = nest.flatten(specs), nest.flatten(inputs)
    if len(specs) != len(inputs):
        raise ValueError(f"Layer {layer_name} expects {len(specs)} inputs, but it received {len(inputs)}: {inputs}")
    for position, (spec, x) in enumerate(zip(specs, inputs)):
        if spec is None:
            continue
        if not hasattr(x, "shape"):
            raise TypeError(f"Input {position} of layer {layer_name} must be a tensor, but is {x!r}.")
        if problem := _mismatch(spec, x):
            raise ValueError(f"Input {position} of layer {layer_name} is incompatible with the layer: {problem}.")
