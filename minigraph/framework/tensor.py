"""Tensors: the values that ops produce."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from minigraph.framework import hooks
from minigraph.framework.errors import OperatorNotAllowedInGraphError
from minigraph.framework.shapes import TensorShape

if TYPE_CHECKING:
    from minigraph.framework.dtypes import DType
    from minigraph.framework.graph import Graph
    from minigraph.framework.operation import Operation

_UNKNOWN_SHAPE = TensorShape(None)


class TensorLike:
    """Anything that stands for a tensor in a graph: tensors, variables and indexed slices."""

    is_eager = False
    """Internal. Whether it has a value of its own, and so belongs to no graph."""


class Composite:
    """Internal. A value made of tensors, which `nest` takes apart if it is asked to expand composites."""

    def _parts(self) -> Sequence[Any]:
        raise NotImplementedError

    def _with_parts(self, parts: Sequence[Any]) -> Any:
        raise NotImplementedError


class Operand(TensorLike):
    """What tensors and variables share: Python's operators, which build ops. `==` stays identity."""

    # Makes `array + tensor` call the tensor's reflected operator once, not once per element.
    __array_priority__ = 100

    def __add__(self, other: Any) -> Tensor:
        return hooks.operators["add"](self, other)

    def __radd__(self, other: Any) -> Tensor:
        return hooks.operators["add"](other, self)

    def __sub__(self, other: Any) -> Tensor:
        return hooks.operators["sub"](self, other)

    def __rsub__(self, other: Any) -> Tensor:
        return hooks.operators["sub"](other, self)

    def __mul__(self, other: Any) -> Tensor:
        return hooks.operators["mul"](self, other)

    def __rmul__(self, other: Any) -> Tensor:
        return hooks.operators["mul"](other, self)

    def __div__(self, other: Any) -> Tensor:
        return hooks.operators["div"](self, other)

    def __rdiv__(self, other: Any) -> Tensor:
        return hooks.operators["div"](other, self)

    def __truediv__(self, other: Any) -> Tensor:
        return hooks.operators["truediv"](self, other)

    def __rtruediv__(self, other: Any) -> Tensor:
        return hooks.operators["truediv"](other, self)

    def __floordiv__(self, other: Any) -> Tensor:
        return hooks.operators["floordiv"](self, other)

    def __rfloordiv__(self, other: Any) -> Tensor:
        return hooks.operators["floordiv"](other, self)

    def __mod__(self, other: Any) -> Tensor:
        return hooks.operators["mod"](self, other)

    def __rmod__(self, other: Any) -> Tensor:
        return hooks.operators["mod"](other, self)

    def __pow__(self, other: Any) -> Tensor:
        return hooks.operators["pow"](self, other)

    def __rpow__(self, other: Any) -> Tensor:
        return hooks.operators["pow"](other, self)

    def __matmul__(self, other: Any) -> Tensor:
        return hooks.operators["matmul"](self, other)

    def __rmatmul__(self, other: Any) -> Tensor:
        return hooks.operators["matmul"](other, self)

    def __and__(self, other: Any) -> Tensor:
        return hooks.operators["and"](self, other)

    def __rand__(self, other: Any) -> Tensor:
        return hooks.operators["and"](other, self)

    def __or__(self, other: Any) -> Tensor:
        return hooks.operators["or"](self, other)

    def __ror__(self, other: Any) -> Tensor:
        return hooks.operators["or"](other, self)

    def __xor__(self, other: Any) -> Tensor:
        return hooks.operators["xor"](self, other)

    def __rxor__(self, other: Any) -> Tensor:
        return hooks.operators["xor"](other, self)

    def __lt__(self, other: Any) -> Tensor:
        return hooks.operators["lt"](self, other)

    def __le__(self, other: Any) -> Tensor:
        return hooks.operators["le"](self, other)

    def __gt__(self, other: Any) -> Tensor:
        return hooks.operators["gt"](self, other)

    def __ge__(self, other: Any) -> Tensor:
        return hooks.operators["ge"](self, other)

    def __neg__(self) -> Tensor:
        return hooks.operators["neg"](self)

    def __abs__(self) -> Tensor:
        return hooks.operators["abs"](self)

    def __invert__(self) -> Tensor:
        return hooks.operators["invert"](self)

    def __getitem__(self, key: Any) -> Tensor:
        return hooks.operators["getitem"](self, key)

    def __iter__(self) -> Iterator[Tensor]:
        # Without this, Python would iterate by calling `__getitem__` for ever.
        raise OperatorNotAllowedInGraphError(
            f"iterating over `tf.Tensor` is not allowed in Graph execution: {self!r} is not iterable, "
            "since it has no value until the graph runs. Use tf.unstack or tf.map_fn."
        )

    def experimental_ref(self) -> _Reference:
        """A hashable key for this tensor or variable, whose `deref()` gives it back."""
        return _Reference(self)


class _Reference:
    def __init__(self, operand: Operand) -> None:
        self._operand = operand

    def deref(self) -> Operand:
        return self._operand

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Reference) and self._operand is other._operand

    def __hash__(self) -> int:
        return id(self._operand)


class Tensor(Operand):
    """One output of an op. It has a value only while a session runs the graph."""

    OVERLOADABLE_OPERATORS = frozenset(
        name
        for name, member in vars(Operand).items()
        if name.startswith("__") and callable(member) and name != "__iter__"
    ) | {"__eq__", "__ne__"}
    """The names of the operators, for classes that wrap a tensor and forward them."""

    static_value_cache: Any = None
    """Internal. Where the ops keep what they have worked out about this tensor's value."""
    variable: Any = None
    """Internal. The variable whose reference or handle this is."""

    def __init__(self, op: Operation, value_index: int, dtype: DType) -> None:
        self.op = op
        self.value_index = value_index
        self.dtype = dtype
        self._shape = _UNKNOWN_SHAPE
        self._consumers: list[Operation] = []

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def graph(self) -> Graph:
        return self.op.graph

    @property
    def device(self) -> str:
        return self.op.device

    @property
    def shape(self) -> TensorShape:
        """What is known of the shape before the graph runs."""
        return self._shape

    def get_shape(self) -> TensorShape:
        """Returns `shape`."""
        return self._shape

    def set_shape(self, shape: Any) -> None:
        """Adds to what is known of the shape, or raises `ValueError` if `shape` contradicts it."""
        try:
            self._shape = self._shape.merge_with(shape)
        except ValueError as error:
            raise ValueError(f"Cannot set the shape of {self.name}: {error}") from None

    # Libraries call these by TensorFlow's private names.
    def _shape_as_list(self) -> list[int | None] | None:
        return None if self.shape.rank is None else self.shape.as_list()

    def _shape_tuple(self) -> tuple[int | None, ...] | None:
        return self.shape.sizes

    def _rank(self) -> int | None:
        return self.shape.rank

    def consumers(self) -> list[Operation]:
        """Returns the ops that take this tensor, once for each input that it is."""
        return list(self._consumers)

    def eval(self, feed_dict: Any = None, session: hooks.Session | None = None) -> Any:
        """Computes this tensor in `session`, or else in the default session."""
        return hooks.session_for(self, session).run(self, feed_dict)

    def __bool__(self) -> NoReturn:
        raise OperatorNotAllowedInGraphError(
            "using a `tf.Tensor` as a Python `bool` is not allowed in Graph execution: "
            f"{self.name} has no value until the graph runs. "
            "Use `is not None` to test for a tensor, tf.cond or tf.where to choose by its value, "
            "and tf.while_loop to repeat while it holds."
        )

    def __nonzero__(self) -> NoReturn:
        """Python 2's name, which classes that wrap a tensor forward too."""
        self.__bool__()

    def __len__(self) -> int:
        raise TypeError(f"len is not well defined for symbolic Tensors ({self.name}): use its shape or tf.shape.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise NotImplementedError(f"Cannot convert a symbolic Tensor ({self.name}) to a numpy array.")

    def __str__(self) -> str:
        shape = f", shape={self._shape}" if self._shape else ""
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self._shape} dtype={self.dtype.name}>"


def is_tensor(x: Any) -> bool:
    """Whether `x` is a tensor, a variable or indexed slices."""
    return isinstance(x, TensorLike)
