"""`TensorArray`."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import DType, as_dtype
from minigraph.framework.modes import executing_eagerly
from minigraph.framework.operation import Operation
from minigraph.framework.regions import is_visible
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.control import array_ops
from minigraph.ops.core import constant_value


@dataclass
class _Elements:
    """What all the versions of one array know of its elements. A write inside a loop thus informs reads after it."""

    shape: TensorShape


class TensorArray:
    """A list of tensors, each written once, that loops can carry and gradients can pass through.

    Each method that writes returns a new array, which later operations must use. With `infer_shape`, all elements have
    one shape. `clear_after_read` and `colocate_with_first_write_call` are hints without effect.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is TensorArray and executing_eagerly():
            from minigraph.ops.control.eager_array import EagerTensorArray

            return super().__new__(EagerTensorArray)
        return super().__new__(cls)

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Tensor | None = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        self._dtype = as_dtype(dtype).base_dtype
        self._dynamic_size = bool(dynamic_size)
        self._infer_shape = infer_shape
        self._elements = _Elements(TensorShape(element_shape))
        if handle is None:
            if size is None:
                raise ValueError("Size must be provided if handle is not provided")
            if executing_eagerly():
                self._items: list[Tensor | None] = [None] * int(size)
                return
            with name_scope(name, "TensorArray", [size]) as scope:
                self._handle, self._flow = array_ops.create(
                    size,
                    dtype,
                    self.element_shape,
                    dynamic_size,
                    clear_after_read,
                    infer_shape,
                    tensor_array_name,
                    scope,
                )
            return
        if not isinstance(handle, Tensor):
            raise TypeError("Handle must be a Tensor")
        if flow is None:
            raise ValueError("A TensorArray that is given a handle needs its flow too.")
        settings = {
            "size": size,
            "element_shape": element_shape,
            "dynamic_size": dynamic_size,
            "clear_after_read": clear_after_read,
            "tensor_array_name": tensor_array_name,
        }
        for setting, value in settings.items():
            if value is not None:
                raise ValueError(f"Cannot provide both a handle and {setting} at the same time")
        self._handle, self._flow = handle, flow

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def flow(self) -> Tensor:
        """A scalar that stands for this version of the array in the graph."""
        return self._flow

    @property
    def handle(self) -> Tensor:
        return self._handle

    @property
    def dynamic_size(self) -> bool:
        return self._dynamic_size

    @property
    def element_shape(self) -> TensorShape:
        return self._elements.shape

    def with_flow(self, flow: Tensor) -> TensorArray:
        """Internal. The version of this array that `flow` stands for."""
        array = copy.copy(self)
        array._flow = flow
        if not is_visible(self._handle.op, flow.op.region):
            array._handle, _ = array_ops.create(0, self._dtype)
        return array

    def joined_with(self, other: TensorArray, flow: Tensor) -> TensorArray:
        """Internal. The array that `flow` stands for, which is a version either of this one or of `other`."""
        array = self.with_flow(flow)
        if other._elements is not self._elements:
            array._elements = _Elements(self.element_shape.most_specific_compatible_shape(other.element_shape))
        return array

    def _value(self, value: Any) -> Tensor:
        return convert(value, name="value", preferred_dtype=self._dtype)

    def _note_shape(self, shape: TensorShape) -> None:
        if not self.element_shape.is_compatible_with(shape):
            raise ValueError(f"Inconsistent shapes: saw {shape} but expected {self.element_shape}")
        if self._infer_shape:
            self._elements.shape = self.element_shape.merge_with(shape)

    def identity(self) -> TensorArray:
        """The same array, under the current control dependencies."""
        return self.with_flow(identity(self._flow))

    def grad(self, source: str, flow: Tensor | None = None, name: str | None = None) -> TensorArray:
        """A new array of zeros of this one's size, in which writes to one index add up."""
        with name_scope(name, "TensorArrayGrad", [self._handle]):
            array = copy.copy(self)
            array._handle, array._flow = array_ops.create_gradient(
                self._handle, self._flow if flow is None else flow, source
            )
            return array

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """One element. If it was not written, it is zeros, provided that the elements' shape is known."""
        value = array_ops.read_item(self._handle, index, self._flow, self._dtype, name)
        value.set_shape(self.element_shape)
        return value

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`."""
        with name_scope(name, "TensorArrayWrite", [self._handle, index, value]):
            value = self._value(value)
            self._note_shape(value.shape)
            return self.with_flow(array_ops.write(self._handle, index, value, self._flow, name=name))

    def stack(self, name: str | None = None) -> Tensor:
        """All the elements, along a new first axis."""
        with name_scope(name, "TensorArrayStack", [self._handle]):
            indices = maths.range(0, self.size())
            return array_ops.gather(self._handle, indices, self._flow, self._dtype, self.element_shape, True, name)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements at `indices`, along a new first axis."""
        return array_ops.gather(self._handle, indices, self._flow, self._dtype, self.element_shape, name=name)

    def concat(self, name: str | None = None) -> Tensor:
        """All the elements, joined along their first axis."""
        return array_ops.concat(self._handle, self._flow, self._dtype, self.element_shape[1:], name)[0]

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` as its first elements."""
        with name_scope(name, "TensorArrayUnstack", [self._handle, value]):
            value = self._value(value)
            return self._scatter(maths.range(0, arrays.shape(value)[0]), value, True, name)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` at `indices`."""
        return self._scatter(indices, value, False, name)

    def _scatter(self, indices: Any, value: Any, in_order: bool, name: str | None) -> TensorArray:
        with name_scope(name, "TensorArrayScatter", [self._handle, value, indices]):
            value = self._value(value)
            self._note_shape(value.shape[1:])
            return self.with_flow(array_ops.scatter(self._handle, indices, value, self._flow, in_order, name))

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """The array whose elements are consecutive parts of `value`, of these lengths."""
        with name_scope(name, "TensorArraySplit", [self._handle, value, lengths]):
            value, lengths = self._value(value), maths.cast(lengths, dtypes.int64)
            known = constant_value(lengths)
            if known is not None and len(set(known.flat)) == 1:
                self._note_shape(TensorShape([known.flat[0]]).concatenate(value.shape[1:]))
            return self.with_flow(array_ops.split(self._handle, value, lengths, self._flow, name))

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements, written or not."""
        return array_ops.size(self._handle, self._flow, name)

    def close(self, name: str | None = None) -> Operation:
        """An op that does nothing, since an array lives no longer than its step."""
        return array_ops.close(self._handle, name)
