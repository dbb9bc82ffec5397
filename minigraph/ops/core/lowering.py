"""What an op's lowering can reach besides its operands: variables, the host, and facts about the step."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias

from minigraph.framework.dtypes import DType
from minigraph.framework.shapes import TensorShape
from minigraph.ir import Element, Port, Type, Value, prim, primitives, sizes
from minigraph.ops.core.guesses import Guesses, NeedsGuessError, rank_key, stop_lowering

BOX = Type(Element.OBJECT)


def element_of(dtype: DType) -> Element:
    return Element.of(dtype.base_dtype.numpy_dtype)


class Deferred:
    """An op's output that becomes a value only where a consumer asks for one."""

    def read(self) -> Value:
        raise NotImplementedError


Lowered: TypeAlias = Value | Deferred


def read(lowered: Lowered) -> Value:
    return lowered if isinstance(lowered, Value) else lowered.read()


@dataclass
class Boxed(Deferred):
    """A host call's result of unknown rank: a scalar object that holds the array. It can be fetched or stored."""

    box: Value
    key: str
    """That of the guess at its rank."""

    def read(self) -> Value:
        raise NeedsGuessError(self.box, "the rank of a result from Python", [self.key])


class Slot(Deferred):
    """A variable, or other state that outlives the step. Reading it gives its value at this point of the step."""

    def __init__(self, key: str, stored: Value | None) -> None:
        self.key = key
        self.stored = stored
        """The parameter that holds its value from before the step, if it had one."""
        self.value: Value | Boxed | None = stored
        self.declared_shape = TensorShape(None)
        """What the graph says of a variable's shape."""

    @property
    def is_initialized(self) -> bool:
        return self.value is not None

    def read(self) -> Value:
        if self.value is None:
            prim.fail("Attempting to use uninitialized value {}", self.key, error="FailedPreconditionError")
        return read(self.value)

    def write(self, value: Value | Boxed) -> None:
        """The value may have any shape; an op that must keep the shape checks that itself."""
        self.value = value


def snapshot(lowered: Lowered) -> Value | Boxed:
    """The value as it is now, without asking for the rank of one that is boxed."""
    held = lowered.value if isinstance(lowered, Slot) and lowered.value is not None else lowered
    return held if isinstance(held, Boxed) else read(held)


class Lowering:
    """The state of lowering one step. `stored` gives the type of each piece of state that has a value."""

    def __init__(self, stored: Mapping[str, Type], op_names: Collection[str], guesses: Guesses | None = None) -> None:
        self.guesses = guesses or {}
        self.op_names = op_names
        """The ops that the step runs."""
        self.parameters: dict[Port, Value] = {}
        self.slots = {key: Slot(key, self.parameter(Port("variable", key), type)) for key, type in stored.items()}
        self.op_name = ""
        """The op being lowered."""
        self.state_key = ""
        """The key of that op's state."""
        self.outputs: Sequence[tuple[DType, TensorShape]] = ()
        """What the graph knows of that op's outputs."""

    @contextmanager
    def active(self) -> Iterator[Lowering]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def parameter(self, port: Port, type: Type) -> Value:
        if port not in self.parameters:
            self.parameters[port] = Value(type, name=port.name)
        return self.parameters[port]

    def state(self) -> Slot:
        """The state that the op being lowered declared."""
        if self.state_key not in self.slots:
            self.slots[self.state_key] = Slot(self.state_key, None)
        return self.slots[self.state_key]

    def host_call(self, operands: Sequence[Lowered], types: Sequence[Type] | None = None) -> list[Lowered]:
        """Calls the body of the op being lowered. Without `types`, the results have the graph's static shapes."""
        builder = prim.current()
        symbols: list[str] = []

        def fresh() -> sizes.Size:
            symbols.append(builder.new_symbol())
            return sizes.symbol(symbols[-1])

        keys = [rank_key(self.op_name, position) for position in range(len(self.outputs))]
        shapes = [
            (None,) * guess[0] if (guess := self.guesses.get(key)) else shape.sizes
            for key, (_, shape) in zip(keys, self.outputs)
        ]
        is_boxed = [types is None and shape is None for shape in shapes]
        if types is None:
            types = [
                BOX
                if shape is None
                else Type(element_of(dtype), tuple(fresh() if size is None else size for size in shape))
                for (dtype, _), shape in zip(self.outputs, shapes)
            ]
        values = [operand.box if isinstance(operand, Boxed) else read(operand) for operand in operands]
        node = builder.add(primitives.HostCall(tuple(types), tuple(symbols), self.op_name), values)
        if any(boxed and key in self.guesses for key, boxed in zip(keys, is_boxed)):
            stop_lowering()
        return [Boxed(result, key) if boxed else result for result, key, boxed in zip(node.results, keys, is_boxed)]


_current: ContextVar[Lowering] = ContextVar("lowering")


def lowering() -> Lowering:
    return _current.get()
