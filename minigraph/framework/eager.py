"""Eager execution as the framework sees it: a graph that runs its ops and keeps none, and tensors that have values."""

from __future__ import annotations

import operator
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from minigraph.framework import dtypes, hooks
from minigraph.framework.devices import LOCAL_DEVICE
from minigraph.framework.dtypes import DType
from minigraph.framework.graph import Graph
from minigraph.framework.location import Location, user_location
from minigraph.framework.names import as_name
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor

_NOWHERE = Location("<eager>", 0, "")


class EagerGraph(Graph):
    """The default graph of eager execution. It gives scopes and collections a home, and its names need not differ."""

    executes_eagerly = True

    def __init__(self) -> None:
        super().__init__()
        self.switch_to_thread_local()
        self.op_seeds = random.Random()
        self.drawn_seed: int | None = None
        """The last seed that was made up for an op. No later op will continue that op's numbers."""

    def add_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Sequence[DType],
        attrs: dict[str, Any],
        name: str | None = None,
        infer_shapes: hooks.InferShapes | None = None,
        regions: Sequence[Region] = (),
    ) -> Operation:
        op = Operation(self, op_type, (name or op_type).removesuffix("/"), inputs, dtypes, attrs, user_location())
        op.outputs = hooks.executor.execute(op, infer_shapes)
        hooks.announce(op)
        return op

    def capture(self, tensor: Tensor) -> Tensor:
        return tensor

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        scope = self._scope.name
        return f"{scope}/{name}" if scope else name

    def _open_scope(self, name: str | None) -> str:
        name = as_name(name) if name else "/"
        scope = self._scope.name = name[:-1] if name[-1] == "/" else self.unique_name(name)
        return scope and scope + "/"

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Whatever is listed has run already, except for functions, which are called now."""
        for each in control_inputs or ():
            if callable(each):
                each()
        return nullcontext()

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> Any:
        return nullcontext()

    def finalize(self) -> None:
        """Eager execution goes on regardless."""


eager_graph = EagerGraph()


def _converter(function: Callable[[Any], Any]) -> Callable[[EagerTensor], Any]:
    def convert(self: EagerTensor) -> Any:
        if self.array.size != 1:
            raise TypeError(f"Only a tensor of one element converts to a Python number, but the shape is {self.shape}.")
        return function(self.array.item())

    return convert


class EagerTensor(Tensor):
    """A tensor that has its value. To code that inspects graphs, it looks like the output of a constant."""

    is_eager = True
    value_index = 0

    def __init__(self, array: NDArray[Any], dtype: DType) -> None:
        self.array = array
        """Internal. Nothing may change it."""
        self.dtype = dtype

    @property
    def op(self) -> Operation:  # type: ignore[override]
        op = Operation(eager_graph, "Const", "Const", (), (), {"value": self.array, "dtype": self.dtype}, _NOWHERE)
        op.outputs = [self]
        return op

    @property
    def graph(self) -> Graph:
        return eager_graph

    @property
    def device(self) -> str:
        return LOCAL_DEVICE

    @property
    def shape(self) -> TensorShape:
        try:
            return self._shape
        except AttributeError:
            self._shape = TensorShape(self.array.shape)
            return self._shape

    @property
    def ndim(self) -> int:
        return self.array.ndim

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"Tensor's shape {self.shape} is not compatible with supplied shape {shape}")

    def numpy(self) -> Any:
        """A copy of the value: an array, or at rank 0 a NumPy scalar or bytes."""
        return self.array.copy() if self.array.ndim else self.array[()]

    _numpy = numpy
    backing_device = device

    def cpu(self) -> EagerTensor:
        """The tensor itself, which is on the CPU."""
        return self

    def consumers(self) -> NoReturn:
        raise NotImplementedError("An eager tensor does not know its consumers.")

    def eval(self, feed_dict: Any = None, session: hooks.Session | None = None) -> NoReturn:
        raise NotImplementedError("eval is not supported when eager execution is enabled: use .numpy().")

    __int__, __float__, __complex__ = _converter(int), _converter(float), _converter(complex)

    def __index__(self) -> int:
        return operator.index(self.array)

    def __bool__(self) -> bool:  # type: ignore[override]
        return bool(self.array)

    def __len__(self) -> int:
        if not self.array.ndim:
            raise TypeError("Scalar tensor has no `len()`")
        return len(self.array)

    def __iter__(self) -> Iterator[Tensor]:
        if not self.array.ndim:
            raise TypeError("Cannot iterate over a scalar tensor.")
        return (self[index] for index in range(len(self.array)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:  # type: ignore[override]
        return np.array(self.array, dtype)

    def __copy__(self) -> EagerTensor:
        return self

    def __deepcopy__(self, memo: object) -> EagerTensor:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return EagerTensor, (self.array, self.dtype)

    def __format__(self, specification: str) -> str:
        return format(self.numpy(), specification)

    def __str__(self) -> str:
        value = self.numpy()
        return f"tf.Tensor({chr(10) * (self.ndim > 1)}{value!s}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        text = repr(self.array) if self.ndim else str(self.numpy())
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={chr(10) * (self.ndim > 1)}{text}>"


class EagerHandle(EagerTensor):
    """The handle of a variable that no session owns. The value lasts as long as the handle."""

    def __init__(self, op: Operation, key: str) -> None:
        super().__init__(np.array(key, object), dtypes.resource)
        self._op = op
        self.key = key
        """Internal. Where the value is kept."""

    @property
    def op(self) -> Operation:  # type: ignore[override]
        return self._op

    @property
    def device(self) -> str:
        return self._op.device

    def __reduce__(self) -> NoReturn:
        raise TypeError("The handle of a variable cannot be pickled.")
