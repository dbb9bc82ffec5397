"""What a program is made of: typed values, the nodes that compute them, and blocks of nodes."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

from minigraph.ir.scalars import Array
from minigraph.ir.sharding import Axes, Factors, Sharding
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.schedule import Place
from minigraph_kernels.sizes import Polynomial, Shape, Size, symbols_of


class InvalidProgramError(ValueError):
    """A program, or its text, breaks a rule of the IR."""


def expect(condition: bool, problem: str) -> None:
    if not condition:
        raise InvalidProgramError(problem)


@dataclass(frozen=True, slots=True)
class Type:
    element: Element
    shape: Shape = ()

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Size:
        return sizes.product(self.shape)

    @property
    def bytes(self) -> Size:
        return self.size * self.element.bytes

    @property
    def is_static(self) -> bool:
        return all(isinstance(size, int) for size in self.shape)

    def with_shape(self, shape: Sequence[Size]) -> Type:
        return Type(self.element, tuple(shape))

    def __str__(self) -> str:
        return f"{self.element}[{', '.join(map(str, self.shape))}]"


PRIMITIVES: dict[str, type[Primitive]] = {}


@dataclass(frozen=True)
class Primitive:
    """An operation apart from its operands. Its fields are static parameters, and it carries its own rules."""

    name: ClassVar[str]
    has_effect: ClassVar[bool] = False
    """Whether it runs even if nothing uses its results, and in order with the other effects."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            PRIMITIVES[cls.name] = cls

    @property
    def defines(self) -> tuple[str, ...]:
        """The symbols that get their value when this runs."""
        return ()

    # Each primitive names its own operands, which only this open signature lets an override do.
    def infer(self, *operands: Any, **_: Any) -> Type | Sequence[Type]:
        """The types of the results. Raises `InvalidProgramError` if the operands do not fit."""
        raise NotImplementedError

    def evaluate(self, *operands: Any, **_: Any) -> Array | Sequence[Array]:
        """The reference result, once every size in the fields is an integer."""
        raise NotImplementedError

    def factors(self, *operands: Any, **_: Any) -> Factors | None:
        """Which axes can be split among devices. With None, every device needs all of each operand."""
        return None

    def check_regions(self, regions: Sequence[Block], *operands: Type) -> None:
        expect(not regions, "it takes no region")


def _operator(function: str, reflected: bool = False) -> Callable[[Value, Operand], Value]:
    def apply(self: Value, other: Operand) -> Value:
        from minigraph.ir.prim.elementwise import apply

        return apply(function, other, self) if reflected else apply(function, self, other)

    return apply


class Value:
    """A tensor in a program: a parameter of a block, or a result of a node. It never changes.

    Its operators add `map` nodes to the program being built, and broadcast as NumPy does. `==` stays identity.
    """

    __slots__ = ("name", "node", "place", "sharding", "type")
    __match_args__ = ("primitive", "operands")
    __array_ufunc__ = None

    def __init__(self, type: Type, node: Node | None = None, name: str | None = None) -> None:
        self.type = type
        self.node = node
        self.name = name
        self.place: Place | None = None
        self.sharding: Sharding | None = None

    @property
    def element(self) -> Element:
        return self.type.element

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def rank(self) -> int:
        return len(self.type.shape)

    @property
    def size(self) -> Size:
        return self.type.size

    @property
    def primitive(self) -> Primitive | None:
        return self.node.primitive if self.node else None

    @property
    def operands(self) -> tuple[Value, ...]:
        return self.node.operands if self.node else ()

    def __repr__(self) -> str:
        return f"<Value {self.type} from {self.node.primitive.name if self.node else 'a parameter'}>"

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", True)
    __lshift__, __rshift__ = _operator("shl"), _operator("shr")
    __lt__, __gt__ = _operator("lt"), _operator("lt", True)
    __le__, __ge__ = _operator("le"), _operator("le", True)

    def _unary(self, function: str) -> Value:
        from minigraph.ir.prim.elementwise import apply

        return apply(function, self)

    def __neg__(self) -> Value:
        return self._unary("neg")

    def __abs__(self) -> Value:
        return self._unary("abs")

    def __invert__(self) -> Value:
        return self._unary("not")


Operand: TypeAlias = Value | float | Polynomial
"""A value, or a number or size that takes the element type of the values beside it."""


class Node:
    """A primitive applied to operands. `origin` names the user's ops that it came from."""

    __slots__ = ("_inputs", "operands", "origin", "primitive", "regions", "results")
    __match_args__ = ("primitive", "operands")

    def __init__(
        self,
        primitive: Primitive,
        operands: Sequence[Value],
        regions: Sequence[Block] = (),
        origin: tuple[str, ...] = (),
    ) -> None:
        self.primitive = primitive
        self.operands = tuple(operands)
        self.regions = tuple(regions)
        self.origin = origin
        self._inputs = None if regions else self.operands
        operand_types = [operand.type for operand in self.operands]
        try:
            types = primitive.infer(*operand_types)
            primitive.check_regions(self.regions, *operand_types)
        except (InvalidProgramError, TypeError) as error:
            raise InvalidProgramError(f"{primitive.name} of ({', '.join(map(str, operand_types))}): {error}") from None
        self.results = (Value(types, self),) if isinstance(types, Type) else tuple(Value(t, self) for t in types)

    @property
    def result(self) -> Value:
        (result,) = self.results
        return result

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The operands, and the values from outside that its regions use."""
        if self._inputs is None:
            captured = dict.fromkeys(value for region in self.regions for value in region.captures())
            self._inputs = (*self.operands, *captured)
        return self._inputs

    @property
    def has_effect(self) -> bool:
        return self.primitive.has_effect or any(node.has_effect for region in self.regions for node in region.nodes)

    def symbols(self) -> list[str]:
        """The symbols that must have a value before this runs."""
        used = symbols_of((self.primitive, *(value.type for value in (*self.operands, *self.results))))
        defined = set(self.primitive.defines)
        for region in self.regions:
            used += symbols_of(tuple(value.type for value in region.results))
            for node in region.nodes:
                used += node.symbols()
                defined.update(node.primitive.defines)
        return [name for name in dict.fromkeys(used) if name not in defined]


@dataclass(frozen=True, eq=False)
class Block:
    """Nodes in the order they run. They may use any value of an enclosing block."""

    parameters: tuple[Value, ...]
    nodes: tuple[Node, ...]
    results: tuple[Value, ...]

    def captures(self) -> list[Value]:
        own = {*self.parameters, *(result for node in self.nodes for result in node.results)}
        used = [*(value for node in self.nodes for value in node.inputs), *self.results]
        return [value for value in dict.fromkeys(used) if value not in own]

    def walk(self) -> Iterator[Node]:
        """Every node, those of nested regions included."""
        for node in self.nodes:
            yield node
            for region in node.regions:
                yield from region.walk()


class Port(NamedTuple):
    """What a parameter or a result of a program is to the session.

    A parameter is a `feed`, a `variable` or a large `constant`. A result is a `fetch`, an `update` of a variable that
    is also a parameter and keeps its shape, or a `replacement` of a variable's whole storage.
    """

    kind: str
    name: str


class Guard(NamedTuple):
    """Something that lowering took for granted about the fed sizes: that `size` is zero, or that it is not."""

    size: Size
    is_zero: bool


@dataclass(frozen=True, eq=False)
class Program:
    """A pure function from feeds and old variables to fetches and new variables."""

    body: Block
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    guards: tuple[Guard, ...] = ()
    name: str = "step"
    devices: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """The number of the device of each user's op that is not on the first. It is only a hint, and is not printed."""
    mesh: Axes = ()
    """The axes that its values are split along. Empty for a program that runs on one device."""
    layouts: Mapping[str, Sharding] = dataclasses.field(default_factory=dict)
    """How the variables that are split are stored."""
    rank: int | None = None
    """Which device this process is, if each is a rank of a job."""

    def updated_parameters(self) -> dict[int, int]:
        """For each result that is a variable's new value, the position of the parameter that is its old one."""
        variables = {port.name: position for position, port in enumerate(self.inputs) if port.kind == "variable"}
        return {position: variables[port.name] for position, port in enumerate(self.outputs) if port.kind == "update"}

    def with_body(self, body: Block) -> Program:
        return dataclasses.replace(self, body=body)

    def __str__(self) -> str:
        from minigraph.ir.printer import format_program

        return format_program(self)
