"""Declares an op: its signature, shape rule, lowering and gradient together, and the function that makes one."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeAlias, TypedDict, TypeVar, Unpack, overload

from minigraph.framework import hooks
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.framework.tensor import Tensor
from minigraph.ir import Type, Value, prim
from minigraph.ir.scalars import Array
from minigraph.ops.core.gradient_registry import GradientFunction, NotDifferentiable, RegisterGradient
from minigraph.ops.core.lowering import Deferred, Lowered, Slot, lowering, read
from minigraph.ops.core.registry import ON_COMPLEX, ON_SPARSE, OPS
from minigraph.ops.core.signature import ALL, Input, InputType, Signature, TypeAttr
from minigraph.ops.core.static import derived_shapes

Result = TypeVar("Result")
Body: TypeAlias = Callable[..., Any]
Attrs: TypeAlias = Mapping[str, Any]
OutputType: TypeAlias = DType | str
ManyOutputs: TypeAlias = list[OutputType] | Callable[[Attrs], Sequence[DType]]
ShapeRule: TypeAlias = Callable[[Operation], TensorShape | Sequence[TensorShape]]


class State(NamedTuple):
    """Something that a session keeps for an op between steps. Without `initial`, it starts uninitialized."""

    key: str
    initial: Callable[[], Array] | None = None


class Options(TypedDict, total=False):
    dtypes: Collection[DType]
    """What the type attribute `T` allows. Inputs that `types` does not list have that type."""
    types: Mapping[str, InputType]
    ranks: Mapping[str, int]
    """Inputs that must have a certain rank."""
    shape: ShapeRule
    """The static shapes of the outputs. The default lowers the op with a symbol for each unknown size."""
    differentiable: bool
    """False if no gradient flows through the op."""
    foldable: bool
    """False if the outputs do not follow from the inputs alone."""
    writes: bool
    """True if it changes a variable, so that it runs only when nothing else is ready."""
    state: Callable[[str, Attrs], State]
    """Given the op's name and attributes, the state that `lowering().state()` stands for."""


def _is_complex(x: Any) -> bool:
    dtype = getattr(x, "dtype", None)
    return dtype.is_complex if isinstance(dtype, DType) else isinstance(x, complex) or getattr(dtype, "kind", "") == "c"


class OpDef(Generic[Result]):
    """One type of op. Calling it adds such an op to the graph: pass the inputs, the attributes, then `name`."""

    def __init__(self, op_type: str, body: Body, out: OutputType | ManyOutputs | None, options: Options) -> None:
        if op_type in OPS:
            raise ValueError(f"The op type {op_type!r} is already declared.")
        functools.update_wrapper(self, body, updated=())
        self.type = op_type
        self.body = body
        self.signature = Signature(op_type, body, TypeAttr("T", options.get("dtypes", ALL)), options.get("types", {}))
        self.ranks = options.get("ranks", {})
        self.writes = options.get("writes", False)
        self.state = options.get("state")
        self.is_foldable = options.get("foldable", not self.writes and self.state is None)
        self._out = out
        self._shape = options.get("shape", derived_shapes)
        if not options.get("differentiable", True):
            NotDifferentiable(op_type)
        OPS[op_type] = self

    @property
    def __signature__(self) -> inspect.Signature:
        return self.signature.public()

    def __reduce__(self) -> str:
        # Programs copy and pickle settings that hold activation functions, which must go by name as functions do.
        return self.body.__qualname__

    def gradient(self, function: GradientFunction) -> GradientFunction:
        """Decorates `function(op, *output_gradients)`, which builds the input gradients out of named ops."""
        return RegisterGradient(self.type)(function)

    def __call__(self, *args: Any, **kwargs: Any) -> Result:
        if (self.type in ON_COMPLEX or self.type in ON_SPARSE) and (other := self._stand_in((*args, *kwargs.values()))):
            return other(self, **self.signature.bind(args, kwargs))  # type: ignore[no-any-return]
        if get_default_graph().executes_eagerly:
            return hooks.executor.call(self, args, kwargs)  # type: ignore[no-any-return]
        made = self.make(args, kwargs)
        return made if self._out is None else self.result(made.outputs)  # type: ignore[return-value]

    def _stand_in(self, arguments: Sequence[Any]) -> Body | None:
        for argument in arguments:
            x = argument[0] if argument.__class__ is list and argument else argument
            if x.__class__ is SparseTensor:
                return ON_SPARSE.get(self.type)
            if _is_complex(x):
                return ON_COMPLEX.get(self.type)
        return None

    def make(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Operation:
        """Does what a call does, and gives the op."""
        bound = self.signature.bind(args, kwargs)
        operands = self.signature.operands(bound)
        attrs = self.signature.read_attributes(bound)
        with name_scope(bound.get("name") or self.type, values=[value for _, _, value in operands]) as scope:
            inputs = self.signature.convert_inputs(operands, attrs)
            return hooks.dispatch(self.type, inputs, self.output_dtypes(attrs), attrs, scope, self.infer_shapes)

    def result(self, outputs: Sequence[Tensor]) -> Any:
        """The outputs as a call gives them. An op that has none gives None when it runs eagerly."""
        return None if self._out is None else outputs[0] if isinstance(self._out, OutputType) else [*outputs]

    @property
    def has_several_outputs(self) -> bool:
        """Whether it declares several, as opposed to one list of them."""
        return isinstance(self._out, list) and len(self._out) > 1

    def output_dtypes(self, attrs: Attrs) -> Sequence[DType]:
        if callable(self._out):
            return self._out(attrs)

        def resolve(out: OutputType) -> DType:
            if isinstance(out, DType):
                return out
            dtype: DType = attrs[out.removesuffix("_ref")]
            return dtype.as_ref if out.endswith("_ref") else dtype

        return [resolve(out) for out in ([self._out] if isinstance(self._out, OutputType) else self._out or [])]

    def infer_shapes(self, op: Operation) -> Sequence[TensorShape]:
        for each, tensor in zip(self.signature.inputs, self.signature.group(op.inputs, op.attrs) if self.ranks else ()):
            if each.name in self.ranks and tensor.shape.rank not in (None, self.ranks[each.name]):
                raise ValueError(
                    f"Shape must be rank {self.ranks[each.name]} but is rank {tensor.shape.rank} for '{each.name}'"
                )
        shapes = self._shape(op) if op.outputs or self._shape is not derived_shapes else []
        return [shapes] * len(op.outputs) if isinstance(shapes, TensorShape) else shapes

    def _argument(self, spec: Input, lowered: Lowered) -> Lowered:
        if spec.takes == "Slot" and not isinstance(lowered, Slot):
            prim.fail("Input '{}' must be a variable, but it is a plain value, such as a fed one.", spec.name)
        if spec.takes != "Value":
            return lowered
        value = read(lowered)
        if value.rank != self.ranks.get(spec.name, value.rank):
            prim.fail("Input '{}' must have rank {}, but has shape {}", spec.name, self.ranks[spec.name], value.shape)
        return value

    def _arguments(self, inputs: Sequence[Lowered], attrs: Attrs) -> list[Any]:
        return [
            [self._argument(spec, item) for item in argument] if spec.is_list else self._argument(spec, argument)
            for spec, argument in zip(self.signature.inputs, self.signature.group(inputs, attrs))
        ]

    def _own(self, attrs: Attrs) -> dict[str, Any]:
        return {name: attrs[name] for name in self.signature.attributes}

    def lower(self, inputs: Sequence[Lowered], attrs: Attrs) -> Sequence[Lowered]:
        outputs = self.body(*self._arguments(inputs, attrs), **self._own(attrs))
        return [outputs] if isinstance(outputs, Value | Deferred) else outputs or []


class HostOpDef(OpDef[Result]):
    """An op whose body runs in Python, on arrays, in the middle of a step."""

    def __init__(
        self, op_type: str, body: Body, out: OutputType | ManyOutputs | None, options: Options, blocks: bool
    ) -> None:
        super().__init__(op_type, body, out, {"foldable": False, "differentiable": False, **options})
        self.blocks = blocks
        self._result_types: Body | None = None

    @property
    def has_result_types(self) -> bool:
        return self._result_types is not None

    def result_types(self, rule: Callable[..., Sequence[Type]]) -> Callable[..., Sequence[Type]]:
        """Decorates a rule that gives the results' types from the body's arguments, with values for arrays."""
        self._result_types = rule
        return rule

    def lower(self, inputs: Sequence[Lowered], attrs: Attrs) -> Sequence[Lowered]:
        if self._result_types is None:
            return lowering().host_call(inputs)
        values = [read(each) for each in inputs]
        return lowering().host_call(
            values, self._result_types(*self.signature.group(values, attrs), **self._own(attrs))
        )

    def run(self, arrays: Sequence[Array], attrs: Attrs) -> Sequence[Any]:
        outputs = self.body(*self.signature.group(arrays, attrs), **self._own(attrs))
        return [outputs] if isinstance(self._out, OutputType) else outputs or []


@overload
def op(op_type: str, *, out: OutputType = "T", **options: Unpack[Options]) -> Callable[[Body], OpDef[Tensor]]: ...
@overload
def op(op_type: str, *, out: None, **options: Unpack[Options]) -> Callable[[Body], OpDef[Operation]]: ...
@overload
def op(op_type: str, *, out: ManyOutputs, **options: Unpack[Options]) -> Callable[[Body], OpDef[list[Tensor]]]: ...
def op(
    op_type: str, *, out: OutputType | ManyOutputs | None = "T", **options: Unpack[Options]
) -> Callable[[Body], OpDef[Any]]:
    """Declares an op. The decorated body lowers it to primitives.

    Its positional parameters are the inputs, annotated `Value`, `Slot` (a variable), `Lowered` (either, unread) or a
    `list` of one of these. Its keyword-only parameters are the attributes. `out` gives the type of the output: a dtype,
    or the name of a type attribute, with `_ref` for a reference. A list or a function of the attributes gives several,
    and None gives none.
    """
    return lambda body: OpDef(op_type, body, out, options)


@overload
def host_op(
    op_type: str, *, out: OutputType, blocks: bool = False, **options: Unpack[Options]
) -> Callable[[Body], HostOpDef[Tensor]]: ...
@overload
def host_op(
    op_type: str, *, out: None, blocks: bool = False, **options: Unpack[Options]
) -> Callable[[Body], HostOpDef[Operation]]: ...
@overload
def host_op(
    op_type: str, *, out: ManyOutputs, blocks: bool = False, **options: Unpack[Options]
) -> Callable[[Body], HostOpDef[list[Tensor]]]: ...
def host_op(
    op_type: str, *, out: OutputType | ManyOutputs | None, blocks: bool = False, **options: Unpack[Options]
) -> Callable[[Body], HostOpDef[Any]]:
    """Declares an op whose body takes and returns NumPy arrays, which it must neither change nor keep.

    An op with outputs needs a `shape` rule. `blocks` says that the body may wait, or call `Session.run`, so the step
    lets go of its variables meanwhile, and passes copies.
    """
    return lambda body: HostOpDef(op_type, body, out, options, blocks)
