"""Values that stay in a session from one step to another, under a handle."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from minigraph.framework import DType, Tensor, TensorShape, dtypes, is_tensor
from minigraph.framework.devices import LOCAL_DEVICE
from minigraph.ir.scalars import Array
from minigraph.ops import basic
from minigraph.ops.core import host_op, scalar
from minigraph.ops.core.hosting import boxed, require
from minigraph.ops.core.resources import Resource, Resources, host_context

_numbers = itertools.count()


class _Kept(Resource, dict[bytes, Array]):
    def held(self, handle: bytes) -> Array:
        require(handle in self, f"The tensor with handle {handle!r} is not in the session store.")
        return self[handle]


def _kept_in(resources: Resources) -> _Kept:
    found = resources.find_or_make("", ":session tensors", {}, _Kept)
    assert isinstance(found, _Kept)
    return found


class TensorHandle:
    """What fetching `get_session_handle` gives. Feed it for a tensor, or its `handle` to `get_session_tensor`'s."""

    def __init__(self, handle: bytes, resources: Resources) -> None:
        self._key, self._kept, self._is_owner = handle, _kept_in(resources), True

    @property
    def handle(self) -> str:
        return self._key.decode()

    def __str__(self) -> str:
        return self.handle

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(self._kept.held(self._key), dtype)

    def _check_owner(self) -> None:
        if not self._is_owner:
            raise TypeError(f"Persistent tensor {self.handle} may have already been deleted.")

    def eval(self) -> Any:
        """The value."""
        self._check_owner()
        return np.array(self)[()]

    def delete(self) -> None:
        """Frees the value, as dropping this object does."""
        self._check_owner()
        self._is_owner = False
        self._kept.pop(self._key, None)

    def get_raw_handle(self) -> str:
        """`handle`. The value then stays until `delete_session_tensor` frees it."""
        self._is_owner = False
        return self.handle

    def __del__(self) -> None:
        if getattr(self, "_is_owner", False):
            self.delete()


@host_op("GetSessionHandle", out=dtypes.string, shape=scalar)
def keep(value: Array) -> Array:
    context = host_context.get()
    handle = f"{context.op_name};{next(_numbers)};{LOCAL_DEVICE}".encode()
    _kept_in(context.resources)[handle] = value.copy()
    return boxed(handle)


@host_op("GetSessionTensor", out="dtype", types={"handle": dtypes.string}, shape=lambda op: TensorShape(None))
def _read(handle: Array, *, dtype: DType) -> Array:
    require(handle.ndim == 0, "A handle must be a scalar.")
    return _kept_in(host_context.get().resources).held(handle.item()).copy()


@host_op("DeleteSessionTensor", out=None, types={"handle": dtypes.string})
def _delete(handle: Array) -> None:
    require(handle.ndim == 0, "A handle must be a scalar.")
    kept = _kept_in(host_context.get().resources)
    kept.held(handle.item())
    del kept[handle.item()]


def get_session_handle(data: Any, name: str | None = None) -> Tensor:
    """A tensor whose fetch keeps the value of `data` in the session, and gives a handle to it."""
    if not is_tensor(data):
        raise TypeError("`data` must be of type Tensor.")
    return keep(data, name)


def get_session_tensor(handle: Any, dtype: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A placeholder for any handle, and the value behind it. `handle` only says where, which is always here."""
    holder = basic.placeholder(dtypes.string)
    return holder, _read(holder, dtype, name)


def delete_session_tensor(handle: Any, name: str | None = None) -> tuple[Tensor, Any]:
    """A placeholder for any handle, and the op that frees the value behind it."""
    holder = basic.placeholder(dtypes.string)
    return holder, _delete(holder, name)
