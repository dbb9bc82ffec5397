"""Functions that bring their own gradient."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import dtypes, nest
from minigraph.framework.collections import GraphKeys
from minigraph.framework.conversion import convert
from minigraph.framework.defaults import graph_of
from minigraph.framework.graph import Graph
from minigraph.framework.operation import Operation
from minigraph.framework.tensor import Tensor
from minigraph.ops.autodiff.tape import GradientTape
from minigraph.ops.autodiff.walker import Walker
from minigraph.ops.basic import identity_n


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates `f(*x)`, which returns `(y, grad_fn)`, so that it returns `y` and `grad_fn(*dy)` gives `dx`.

    If `f` uses variables, which must be resource variables, `grad_fn(*dy, variables=)` returns `(dx, dvariables)`.
    """

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        graph = graph_of(args)
        if kwargs and not graph.executes_eagerly:
            raise ValueError("A function with a custom gradient takes no keyword arguments in a graph.")
        inputs = [convert(x) for x in args]
        version = graph.version
        with GradientTape() as tape:
            result, grad_fn = f(*inputs, **kwargs)
            outputs = [convert(y) for y in nest.flatten(result)]
        is_eager = graph.executes_eagerly or graph.building_function
        variables = list(tape.watched_variables()) if is_eager else _variables_used(graph, outputs, version)
        signature = inspect.getfullargspec(grad_fn)
        if variables and not ("variables" in signature.args + signature.kwonlyargs or signature.varkw):
            raise TypeError(
                "If using @custom_gradient with a function that uses variables, "
                "then grad_fn must accept a keyword argument 'variables'."
            )

        def gradient(op: Operation, *incoming: Tensor) -> list[Any]:
            if not variables:
                return [None] * len(outputs) + nest.flatten(grad_fn(*incoming[: len(outputs)]))
            of_inputs, of_variables = grad_fn(*incoming[: len(outputs)], variables=variables)
            if len(of_variables) != len(variables):
                raise ValueError("Must return gradient for each variable from @custom_gradient grad_fn.")
            return [None] * len(outputs) + nest.flatten(of_inputs) + list(of_variables)

        marker = identity_n.make(([*outputs, *inputs, *variables],), {})
        marker.custom_gradient = gradient
        return nest.pack_sequence_as(result, marker.outputs[: len(outputs)])

    return decorated


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, with the gradient of the identity."""

    @functools.wraps(f)
    def passing(*args: Any, **kwargs: Any) -> Any:
        def gradient(*incoming: Tensor, variables: Any = None) -> Any:
            return incoming if variables is None else (incoming, [None] * len(variables))

        return f(*args, **kwargs), gradient

    return custom_gradient(passing)


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`. The request to recompute its values for the gradient, and so save memory, is a hint without effect."""
    return f


def _variables_used(graph: Graph, outputs: Sequence[Tensor], version: int) -> list[Any]:
    """The trainable variables that `outputs` depend on through the ops made since the graph had this version."""
    read = {x for op in Walker().ancestry(outputs, lambda op: op.id > version) for x in op.inputs}
    used = []
    for variable in graph.get_collection(GraphKeys.TRAINABLE_VARIABLES):
        if variable.storage.dtype is dtypes.resource:
            if variable.storage in read:
                used.append(variable)
        elif variable.storage.op.id > version:
            raise TypeError(
                "All variables used by a function wrapped with @custom_gradient must be `ResourceVariable`s, "
                f"but {variable.name} is not. Create it with `use_resource=True`."
            )
    return used
