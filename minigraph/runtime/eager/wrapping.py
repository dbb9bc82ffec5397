"""`wrap_function`: code that was written to build a graph, as a function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import GraphKeys, Operation, Tensor, TensorSpec, get_default_graph, hooks, nest
from minigraph.runtime.eager.arguments import conform
from minigraph.runtime.eager.concrete import Trace
from minigraph.runtime.eager.function import create_outside
from minigraph.runtime.eager.inlining import Copy
from minigraph.runtime.eager.tracing import SHARED_COLLECTIONS


class WrappedFunction:
    """One trace, which takes a tensor for each of its specs."""

    def __init__(self, trace: Trace, variables: Sequence[Any]) -> None:
        self._trace = trace
        self._specs = [TensorSpec(x.shape, x.dtype) for x in trace.inputs]
        self.graph, self.inputs, self.outputs = trace.graph, trace.inputs, trace.outputs
        self.structured_outputs = trace.structured_outputs
        self.variables = tuple(variables)

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        names = [x.op.name for x in self.inputs[len(args) :]]
        if len(args) > len(self.inputs) or set(names) != kwargs.keys():
            raise TypeError(f"This function takes the tensors {[x.op.name for x in self.inputs]}, each once.")
        values = conform(self._specs, [*args, *(kwargs[name] for name in names)])
        return self._trace.call(values) if get_default_graph().executes_eagerly else self._trace.inline(values)

    def prune(self, feeds: Any, fetches: Any, name: str | None = None) -> WrappedFunction:
        """The function from some tensors of `graph` to others, or to ops. Either may be given by name."""
        inputs = [self.graph.as_graph_element(feed, allow_operation=False) for feed in nest.flatten(feeds)]
        outputs = nest.map_structure(self.graph.as_graph_element, fetches, expand_composites=True)

        def body(values: list[Tensor]) -> Any:
            get_default_graph().callees.append(self.graph)  # type: ignore[attr-defined]
            copy = Copy(self.graph, dict(zip(inputs, values)))  # type: ignore[arg-type]
            copy.add([getattr(leaf, "op", leaf) for leaf in nest.flatten(outputs, expand_composites=True)])
            return nest.map_structure(
                lambda x: copy.op(x) if isinstance(x, Operation) else copy.tensor(x), outputs, expand_composites=True
            )

        specs = [TensorSpec.from_tensor(x) for x in inputs]  # type: ignore[arg-type]
        return WrappedFunction(Trace(name or "pruned", body, specs, (), is_wrapped=True), self.variables)


def wrap_function(fn: Callable[..., Any], signature: Sequence[Any], name: str | None = None) -> WrappedFunction:
    """Traces `fn` once, on a placeholder for each `TensorSpec` in `signature` and on its other items as they are.

    The variables that it makes are the result's own. As in a session, a call runs only the ops that its results need.
    """
    leaves, variables = nest.flatten(signature), []

    def create_and_hold(create: Callable[..., Any], **arguments: Any) -> Any:
        variables.append(variable := create_outside(create, **arguments))
        keys = arguments.get("collections") or [GraphKeys.GLOBAL_VARIABLES]
        for key in {*keys, *[GraphKeys.TRAINABLE_VARIABLES] * variable.trainable}:
            listed = get_default_graph().get_collection_ref(key)
            if not any(each is variable for each in listed):
                listed.append(variable)
        return variable

    def body(placeholders: list[Tensor]) -> Any:
        graph, remaining = get_default_graph(), iter(placeholders)
        for key in SHARED_COLLECTIONS:
            graph.clear_collection(key)
        arguments = [next(remaining) if isinstance(leaf, TensorSpec) else leaf for leaf in leaves]
        with hooks.variable_creators.push(create_and_hold):
            return fn(*nest.pack_sequence_as(signature, arguments))

    specs = [leaf for leaf in leaves if isinstance(leaf, TensorSpec)]
    return WrappedFunction(Trace(name or "wrapped_function", body, specs, (), is_wrapped=True), variables)
