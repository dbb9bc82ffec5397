"""`function`: Python code that is traced once for each signature, and then runs as one compiled step."""

from __future__ import annotations

import functools
import inspect
import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from minigraph.framework import Tensor, TensorSpec, hooks, nest, replicas
from minigraph.framework.defaults import get_default_graph, graph_of
from minigraph.framework.eager import eager_graph
from minigraph.framework.scopes import init_scope
from minigraph.ops.state.store import graph_singleton
from minigraph.runtime.eager.arguments import conform, signature_of_call, with_inputs
from minigraph.runtime.eager.concrete import Trace, after_effects, as_outputs
from minigraph.runtime.eager.ordering import ProgramOrder
from minigraph.runtime.eager.tracing import FunctionGraph


class _Settings:
    runs_python = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Makes each eager call of a `function` run its Python, op by op, which helps with debugging."""
    _Settings.runs_python = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """What `run_functions_eagerly` was last given."""
    return _Settings.runs_python


class MeetsOtherReplicas(RuntimeError):
    """Ends the tracing of a function that calls `merge_call`, and so cannot be one replica's own step."""

    def __str__(self) -> str:
        return "`merge_call` was called in the gradient of one replica's function. Pass the function to Strategy.run."


def _as_resource(create: Callable[..., Any], **arguments: Any) -> Any:
    """A ref variable is read where its consumer runs, and not at its place in the program."""
    return create(**{**arguments, "use_resource": arguments.get("use_resource") is not False})


def _lifted(value: Any) -> Any:
    return (
        value.graph.evaluate(value) if isinstance(value, Tensor) and isinstance(value.graph, FunctionGraph) else value
    )


def create_outside(create: Callable[..., Any], **arguments: Any) -> Any:
    """Makes a variable outside all functions, with the ops that its initial value needs."""
    if get_default_graph().outermost.executes_eagerly:
        return create(**arguments)
    initial = arguments.get("initial_value")
    with init_scope():
        arguments["initial_value"] = (lambda: _lifted(initial())) if callable(initial) else _lifted(initial)
        return _as_resource(create, **arguments)


def _context() -> Hashable:
    """What decides which copies of distributed variables a trace uses."""
    place = replicas.places.top()
    if place is None:
        return replicas.updated_copies.top()
    return place.strategy, place.replica and place.replica.index, replicas.updated_copies.top()


def _run_in_place(call: Callable[[], Any]) -> Any:
    """Runs the Python, so that its ops join the default graph, or run one by one."""
    graph = get_default_graph()
    if graph.executes_eagerly or any(isinstance(each, ProgramOrder) for each in hooks.active_observers()):
        return as_outputs(call())
    order = ProgramOrder(graph)
    with hooks.observers.push(order), hooks.variable_creators.push(_as_resource):
        outputs = as_outputs(call())
    return after_effects(outputs, order.pending(graph.current_region))


class Function:
    """What `function` returns."""

    def __init__(self, python_function: Callable[..., Any], input_signature: Sequence[Any] | None = None) -> None:
        functools.update_wrapper(self, python_function, updated=())
        self.python_function = python_function
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self._eager_traces: dict[Hashable, Trace | None] = {}
        self._methods: dict[int, Function] = {}
        self._lock = threading.RLock()

    @functools.cached_property
    def _parameters(self) -> inspect.Signature:
        return inspect.signature(self.python_function)

    def _canonical(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """An argument is the same whether it comes by position or by name."""
        if not kwargs and (self.input_signature is None or len(args) == len(self.input_signature)):
            return args, kwargs
        bound = self._parameters.bind(*args, **kwargs)
        if self.input_signature is None:
            return bound.args, bound.kwargs
        if len(bound.arguments) > len(self.input_signature):
            raise TypeError("A function with an input_signature takes only the arguments that it covers.")
        bound.apply_defaults()
        return bound.args[: len(self.input_signature)], {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = self._canonical(args, kwargs)
        inputs: list[Any] = []
        if self.input_signature is not None:
            inputs = conform(self.input_signature, args)
            pattern, key = (self.input_signature, kwargs), None
        else:
            pattern = args, kwargs
            key = signature_of_call(args, kwargs, inputs)
        return self._call(key, pattern, inputs)

    def _traces(self) -> dict[Hashable, Trace | None]:
        """None stands for a trace that cannot be made. Those for a graph last only as long as the graph."""
        graph = get_default_graph().outermost
        if graph is eager_graph:
            return self._eager_traces
        with graph.as_default():
            by_function: dict[Function, dict[Hashable, Trace | None]] = graph_singleton("__traces", dict)
        return by_function.setdefault(self, {})

    def _call(self, key: Hashable, pattern: Any, inputs: list[Tensor]) -> Any:
        graph = get_default_graph()
        if not graph.executes_eagerly and (owner := graph_of(inputs)) is not graph:
            with owner.as_default():
                return self._call(key, pattern, inputs)
        trace = None if _Settings.runs_python else self._trace(key, pattern, inputs)
        if trace is None:
            return _run_in_place(lambda: self._invoke(pattern, inputs))
        return trace.call(inputs) if graph.executes_eagerly else trace.inline(inputs)

    def _invoke(self, pattern: Any, inputs: Sequence[Tensor]) -> Any:
        args, kwargs = with_inputs(pattern, inputs)
        return self.python_function(*args, **kwargs)

    def _trace(self, key: Hashable, pattern: Any, inputs: Sequence[Any]) -> Trace | None:
        traces, key = self._traces(), (key, _context())
        found = traces.get(key)
        if found is not None and found.suits(get_default_graph()):
            return found
        with self._lock:
            if key not in traces or (found is not None and traces[key] is found):
                try:
                    traces[key] = self._new_trace(pattern, inputs, is_first=not any(traces.values()))
                except MeetsOtherReplicas:
                    traces[key] = None
        # The replicas can meet only in the graph that they started in.
        if traces[key] is None and get_default_graph() is not replicas.current_replica().graph:
            raise MeetsOtherReplicas
        return traces[key]

    def _new_trace(self, pattern: Any, inputs: Sequence[Any], is_first: bool) -> Trace:
        described = [x for x in nest.flatten(pattern, expand_composites=True) if isinstance(x, TensorSpec)]
        specs = described if len(described) == len(inputs) else [TensorSpec(x.shape, x.dtype) for x in inputs]
        name = getattr(self, "__name__", "function")
        created: list[Any] = []

        def create_once(create: Callable[..., Any], **arguments: Any) -> Any:
            if not is_first:
                raise ValueError(
                    f"tf.function-decorated function {name!r} tried to create variables on non-first call. "
                    "Create them outside, or only if they do not exist yet."
                )
            created.append(arguments.get("name"))
            return create_outside(create, **arguments)

        with hooks.variable_creators.push(create_once):
            trace = Trace(name, functools.partial(self._invoke, pattern), specs, inputs)
        # Code that makes its variables anew at each call would mean something else once traced.
        return self._new_trace(pattern, inputs, is_first=False) if created else trace

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The function for one signature. The arguments may have a `TensorSpec` in place of any tensor."""
        inputs: list[Any] = []
        if self.input_signature is None:
            args, kwargs = self._canonical(args, kwargs)
            key = signature_of_call(args, kwargs, inputs)
            specs = [x if isinstance(x, TensorSpec) else TensorSpec(x.shape, x.dtype) for x in inputs]
            pattern = with_inputs((args, kwargs), specs)
        else:
            key, pattern, inputs = None, (self.input_signature, {}), nest.flatten(self.input_signature)
        concrete = ConcreteFunction(self, key, pattern, inputs)
        concrete._traced()
        return concrete

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """Each object has its own traces, and may create its own variables."""
        if instance is None:
            return self
        if id(instance) not in self._methods:
            reference, method = weakref.ref(instance), self.python_function

            @functools.wraps(method)
            def bound(*args: Any, **kwargs: Any) -> Any:
                return method(reference(), *args, **kwargs)

            own = self._methods[id(instance)] = Function(bound, self.input_signature)
            vars(own)["_parameters"] = inspect.signature(functools.partial(method, None))
            weakref.finalize(instance, self._methods.pop, id(instance), None)
        return _Method(self._methods[id(instance)], instance)


class _Method:
    """Keeps the object alive while its method is held."""

    def __init__(self, function: Function, instance: Any) -> None:
        self._function, self.__self__ = function, instance

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)


class ConcreteFunction:
    """A function for one signature. It takes only the tensors, by position or by name."""

    def __init__(self, function: Function, key: Hashable, pattern: Any, examples: Sequence[Any]) -> None:
        self._function, self._key, self._examples = function, key, examples
        self.structured_input_signature = pattern

    def _traced(self) -> Trace:
        trace = self._function._trace(self._key, self.structured_input_signature, self._examples)
        if trace is None:
            raise RuntimeError("A function that calls merge_call has no graph of its own: pass it to Strategy.run.")
        return trace

    @property
    def graph(self) -> Any:
        return self._traced().graph

    @property
    def inputs(self) -> list[Tensor]:
        return list(self._traced().inputs)

    @property
    def outputs(self) -> list[Tensor]:
        return list(self._traced().outputs)

    @property
    def structured_outputs(self) -> Any:
        return self._traced().structured_outputs

    @property
    def variables(self) -> tuple[Any, ...]:
        """The variables that the function uses."""
        owners = (outer.variable for outer, _ in self.graph.captures if outer.variable is not None)
        return tuple(dict.fromkeys(owners))

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        pattern, parameters = self.structured_input_signature, self._function._parameters
        traced = parameters.bind_partial(*pattern[0], **pattern[1]).arguments
        wanted = {name: value for name, value in traced.items() if _specs_in(value)}
        if len(args) + len(kwargs) == len(wanted):
            given = {**dict(zip(wanted, args)), **kwargs}
        else:
            given = parameters.bind(*args, **kwargs).arguments
            for name in given.keys() - wanted.keys():
                if name not in traced or given[name] != traced[name]:
                    raise TypeError(f"This concrete function was traced for another value of {name!r}.")
        if missing := wanted.keys() - given.keys():
            raise TypeError(f"This concrete function needs the arguments {sorted(missing)}.")
        # The inputs of a trace have those given by position first, and then the others by name.
        names = sorted(wanted, key=lambda name: name if name in pattern[1] else "")
        inputs = [x for name in names for x in conform(wanted[name], given[name])]
        return self._function._call(self._key, pattern, inputs)


def _specs_in(value: Any) -> bool:
    return any(isinstance(leaf, TensorSpec) for leaf in nest.flatten(value, expand_composites=True))


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    experimental_autograph_options: Any = None,
    experimental_relax_shapes: bool = False,
    experimental_compile: bool | None = None,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
) -> Any:
    """Decorates a function so that it is traced once for each signature, and runs as one compiled step.

    `input_signature` is a `TensorSpec`, or a nest of them, for each argument; it allows only one trace. The other
    arguments are hints without effect: Python's `if` and `while` on a tensor are always an error.
    """
    if input_signature is not None:
        if not isinstance(input_signature, list | tuple):
            raise TypeError(f"input_signature must be either a tuple or a list, received {type(input_signature)}")
        if not all(isinstance(spec, TensorSpec) for spec in nest.flatten(input_signature, expand_composites=True)):
            raise TypeError(f"Invalid input_signature {input_signature}: it must be a nest of TensorSpec objects.")
    if func is None:
        return functools.partial(Function, input_signature=input_signature)
    if not callable(func):
        raise TypeError(f"{func!r} is not a callable object.")
    return Function(func, input_signature)
