"""One op, lowered for certain types of input, and the cache of them."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from minigraph.formats.buffers import take_over
from minigraph.framework import dtypes, hooks
from minigraph.framework.eager import EagerHandle, EagerTensor, eager_graph
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.ir import Element, Program, Type, evaluate, prim, primitives
from minigraph.ir.contents import LARGEST
from minigraph.ir.scalars import Array
from minigraph.ops.core import OPS
from minigraph.ops.core.declaration import HostOpDef
from minigraph.passes import GraphOp, Lower, StepGraph, StepSignature
from minigraph.passes.graph import Output
from minigraph.runtime.eager import heavy, state
from minigraph.runtime.eager.programs import runner_for
from minigraph.runtime.host import Host, unboxed
from minigraph.runtime.storage import Claim

MOST_CACHED = 4096
_LONGEST_SHAPE = 32
_SEEDS = ("seed", "seed2")
_OWN_STATE = -1
"""In place of the position of an input: the state that the op itself declares."""
_drawing = threading.Lock()
"""Without it, two threads could draw the same numbers."""


def kind_of(tensor: EagerTensor) -> Hashable:
    """All that the lowering of an op sees of an input, unless it asks for the elements."""
    if not isinstance(tensor, EagerHandle):
        return tensor.dtype, tensor.array.shape
    stored, attrs = state.storage.arrays.get(tensor.key), tensor.op.attrs
    return attrs["dtype"], attrs["shape"].sizes, None if stored is None else stored.shape


def has_drawn_seed(attrs: dict[str, Any]) -> bool:
    """Whether this is a random op whose seed was made up for it, so that no later one is like it."""
    return eager_graph.drawn_seed is not None and attrs.get("seed2") == eager_graph.drawn_seed


class Kernel:
    """Runs ops like the one that it was made from. The inputs at the positions `fixed` are compiled in."""

    def __init__(self, op: Operation, fixed: Sequence[int], shapes: Sequence[TensorShape] | None = None) -> None:
        self._definition, self._dtypes = OPS[op.type], [output.dtype for output in op.outputs]
        self._graph, signature, positions = _step_of(op, fixed, shapes or [unknown_shape()] * len(op.outputs))
        self.program: Program = Lower()(self._graph, signature)
        self._sources = [positions[port.name] for port in self.program.inputs]
        self._targets = [positions[port.name] for port in self.program.outputs if port.kind != "fetch"]
        self._variables = [i for i, x in enumerate(op.inputs) if isinstance(x, EagerHandle)]
        self._is_host = any(isinstance(node.primitive, primitives.HostCall) for node in self.program.body.walk())
        self._is_pure = not (self._variables or self._definition.state or self._is_host)
        self._is_draw = not (self._variables or self._is_host) and self._targets == [_OWN_STATE]
        self._is_read = op.type == "ReadVariableOp"
        is_compiled = self._is_pure and heavy.is_heavy(op, self.program)
        self._run = heavy.compiled_runner(op, fixed, self._sources) if is_compiled else runner_for(self.program)

    def run(self, inputs: Sequence[Any], attrs: dict[str, Any]) -> list[Any]:
        if self._is_pure:
            results = self._run([inputs[position].array for position in self._sources])
        elif self._is_draw:
            results = self._draw(inputs, attrs)
        elif self._is_read and not state.storage.busy[0]:
            results = [state.storage.arrays[inputs[0].key].copy()]
        else:
            results = self._run_with_state(inputs, attrs)
        return [*map(EagerTensor, results, self._dtypes)]

    def _draw(self, inputs: Sequence[Any], attrs: dict[str, Any]) -> Sequence[Array]:
        with _drawing:
            *results, following = self._run([self._argument(inputs, position, attrs) for position in self._sources])
            if not has_drawn_seed(attrs):
                state.generators[self._state_name(attrs)] = following
        return results

    def _run_with_state(self, inputs: Sequence[Any], attrs: dict[str, Any]) -> Sequence[Array]:
        storage, keys = state.storage, frozenset([inputs[position].key for position in self._variables])
        claim = Claim(keys, keys if self._targets else frozenset())
        try:
            storage.acquire(claim)
            arrays = [self._argument(inputs, position, attrs) for position in self._sources]
            if self._is_host:
                results = [*map(unboxed, evaluate(self.program, arrays, Host(self._graph, storage, claim)))]
                # A restored buffer now belongs to a tensor, so a variable that is assigned it must make a copy.
                for result in results:
                    take_over(result)
            else:
                results = [*self._run(arrays)]
            count = len(self._dtypes)
            if keys:
                # A variable changes in place, so no tensor may be a view of one, nor may another's new value.
                stored = [storage.arrays[key] for key in keys if key in storage.arrays]
                results = [x.copy() if any(np.may_share_memory(x, y) for y in stored) else x for x in results]
            for position, value in zip(self._targets, results[count:]):
                if position != _OWN_STATE:
                    storage.put(inputs[position].key, value)
                elif not has_drawn_seed(attrs):
                    state.generators[self._state_name(attrs)] = value
            return results[:count]
        finally:
            storage.release(claim)

    def _state_name(self, attrs: dict[str, Any]) -> Hashable:
        """As in TensorFlow, ops of one type and the same attributes continue one sequence of numbers."""
        return self._definition.type, *[(name, _hashable(attrs[name])) for name in sorted(attrs)]

    def _argument(self, inputs: Sequence[Any], position: int, attrs: dict[str, Any]) -> Array:
        if position == _OWN_STATE:
            kept = state.generators.get(self._state_name(attrs))
            return _initial_state(self._definition.type, attrs)[1] if kept is None else kept
        source = inputs[position]
        return state.storage.arrays[source.key] if isinstance(source, EagerHandle) else source.array


def _initial_state(op_type: str, attrs: dict[str, Any]) -> tuple[str, Array]:
    declare = OPS[op_type].state
    declared = declare(op_type, attrs) if declare else None
    if declared is None or declared.initial is None:
        prim.fail("{} needs a graph: it cannot run eagerly.", op_type, error="UnimplementedError")
    return declared.key, declared.initial()


def _type_of(array: Array) -> Type:
    return Type(Element.of(array.dtype), array.shape)


def _step_of(
    op: Operation, fixed: Sequence[int], shapes: Sequence[TensorShape]
) -> tuple[StepGraph, StepSignature, dict[str, int]]:
    """The step that has only this op, and for each of its ports, the position of the op's input."""
    ops, feeds, constants, stored, positions = {}, {}, {}, {}, {}
    inputs: Any = op.inputs
    sources = [Output(f"input_{position}") for position in range(len(inputs))]
    for position, (source, x) in enumerate(zip(sources, inputs)):
        positions[source.op] = positions[str(source)] = position
        if isinstance(x, EagerHandle):
            attrs = {**x.op.attrs, "shared_name": source.op}
            ops[source.op] = GraphOp(source.op, x.op.type, attrs=attrs, outputs=((x.dtype, x.shape),))
            if x.key in state.storage.arrays:
                stored[source.op] = _type_of(state.storage.arrays[x.key])
        elif position in fixed:
            constants[source] = x.array
        else:
            feeds[source] = _type_of(x.array)
    if OPS[op.type].state:
        key, initial = _initial_state(op.type, op.attrs)
        stored[key], positions[key] = _type_of(initial), _OWN_STATE
    outputs = tuple((output.dtype, shape) for output, shape in zip(op.outputs, shapes))
    ops[op.type] = GraphOp(op.type, op.type, tuple(sources), attrs=op.attrs, outputs=outputs)
    fetches = tuple(Output(op.type, position) for position in range(len(outputs)))
    return StepGraph(ops, ops, (*feeds, *constants), fetches), StepSignature(feeds, stored, {}, constants), positions


class Family:
    """The kernels for one type of op, attributes and kinds of input. They differ in the inputs that are compiled in."""

    def __init__(self, op: Operation, shapes: Sequence[TensorShape] | None) -> None:
        self._shapes = shapes
        self.fixed: list[int] = []
        inputs: Any = op.inputs
        plain = {i: x.array for i, x in enumerate(inputs) if x.dtype is not dtypes.resource and x.array.dtype != object}
        sizes = [i for i, array in plain.items() if array.dtype.kind in "iub" and array.size <= _LONGEST_SHAPE]
        kernel = self._attempt(op, [])
        if sizes and (kernel is None or _defines_sizes(kernel.program)):
            kernel = self._attempt(op, sizes)
        kernel = kernel or self._attempt(op, [i for i, array in plain.items() if array.size <= LARGEST])
        if kernel is None:
            raise prim.StepFailure("UnimplementedError", "An input that decides ranks or axes is too large.", ())
        self.first = kernel
        self._kernels = {self._key(inputs): kernel}

    def _attempt(self, op: Operation, fixed: list[int]) -> Kernel | None:
        self.fixed = fixed
        try:
            return Kernel(op, fixed, self._shapes)
        except prim.NotStaticError:
            return None

    def _key(self, inputs: Sequence[Any]) -> Hashable:
        return tuple([inputs[position].array.tobytes() for position in self.fixed])

    def find(self, inputs: Sequence[Any]) -> Kernel | None:
        return self._kernels.get(self._key(inputs)) if self.fixed else self.first

    def kernel_for(self, op: Operation) -> Kernel:
        kernel = self.find(op.inputs)
        if kernel is None:
            if len(self._kernels) >= MOST_CACHED // 4:
                self._kernels.clear()
            kernel = self._kernels[self._key(op.inputs)] = Kernel(op, self.fixed, self._shapes)
        return kernel


def _defines_sizes(program: Program) -> bool:
    return any(isinstance(node.primitive, primitives.DefineSize) for node in program.body.nodes)


_families: dict[Hashable, Family] = {}


def _hashable(value: Any) -> Any:
    return (TensorShape, value.sizes) if isinstance(value, TensorShape) else repr(value) if value == 0 else value


def cached_family(op: Operation) -> Family | None:
    return _families.get(_family_key(op))


def _family_key(op: Operation) -> Hashable:
    """None for an op whose lowering serves once: the results of a host call are typed by its inputs' values."""
    if isinstance(OPS[op.type], HostOpDef):
        return None
    inputs: Any = op.inputs
    try:
        attrs = [(name, _hashable(value)) for name, value in op.attrs.items() if name not in _SEEDS]
        key = (op.type, *attrs, *map(kind_of, inputs))
        hash(key)
    except (TypeError, ValueError):
        return None
    return key


def _running_failure(op: Operation) -> prim.StepFailure | None:
    """How an op whose shapes do not fit fails in a step, since that is the text that programs expect eagerly."""
    definition = OPS[op.type]
    if definition.is_foldable:
        try:
            Family(op, None).first.run(op.inputs, op.attrs)
        except prim.StepFailure as failure:
            return failure if failure.error == "InvalidArgumentError" else None
    return None


def family_for(op: Operation, infer_shapes: hooks.InferShapes | None) -> Family:
    key = _family_key(op)
    family = _families.get(key)
    if family is None:
        try:
            shapes = infer_shapes(op) if infer_shapes else None
        except ValueError as error:
            raise _running_failure(op) or prim.StepFailure("InvalidArgumentError", str(error), ()) from None
        # A shape rule may have looked at values that later calls will not share.
        family = Family(op, shapes if key is None else None)
        if key is not None:
            if len(_families) >= MOST_CACHED:
                _families.clear()
            _families[key] = family
    return family
