"""The base class of layers."""

from __future__ import annotations

import copy
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from minigraph.api.layers import named
from minigraph.api.layers.input_spec import check_inputs
from minigraph.framework import (
    GraphKeys,
    Operation,
    Tensor,
    TensorShape,
    add_to_collection,
    as_dtype,
    convert_to_tensor,
    executing_eagerly_outside_functions,
    get_collection_ref,
    get_default_graph,
    get_default_session,
    init_scope,
    is_tensor,
    name_scope,
    nest,
)
from minigraph.framework.defaults import graph_of
from minigraph.ops import arrays, maths, state
from minigraph.ops.state import VariableAggregation, VariableScope, VariableSynchronization, variable_scope
from minigraph.ops.state.module import snake_case
from minigraph.ops.state.store import graph_singleton
from minigraph.ops.state.tracking import Trackable

_HINTS = frozenset({"input_shape", "batch_input_shape", "batch_size"})


def _snake_case(class_name: str) -> str:
    name = snake_case(class_name)
    return "private" + name if name.startswith("_") else name


def _as_input(value: Any) -> Any:
    return convert_to_tensor(value) if isinstance(value, np.ndarray | float | int) else value


def _depends_on(item: Tensor | Operation, sources: set[Tensor]) -> bool:
    pending, seen = [item], set()
    while pending:
        each = pending.pop()
        if each in sources:
            return True
        if each not in seen:
            seen.add(each)
            pending += [*each.inputs, *each.control_inputs] if isinstance(each, Operation) else [each.op]
    return False


class Layer(Trackable):
    """A function with variables. Subclasses make them in `build`, with `add_weight`, and compute in `call`.

    A layer takes its variable scope at its first use, and keeps it. Layers that it holds as attributes nest their
    scopes in its own, but list their weights, losses and updates themselves. `input_shape`, `batch_input_shape` and
    `batch_size` are hints without effect.
    """

    def __init__(self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        scope, self._reuse = kwargs.pop("_scope", None), kwargs.pop("_reuse", None)
        self.activity_regularizer = named.regularizer(kwargs.pop("activity_regularizer", None))
        if unknown := kwargs.keys() - _HINTS:
            raise TypeError(f"Keyword argument not understood by {type(self).__name__}: {', '.join(sorted(unknown))}")
        self.trainable = trainable
        self.built = False
        self.stateful = False
        self.input_spec: Any = None
        self._dtype = None if dtype is None else as_dtype(dtype).base_dtype.name
        self._trainable_weights: list[Any] = []
        self._non_trainable_weights: list[Any] = []
        # The values say whether each depends on the inputs of a call.
        self._losses: list[tuple[Tensor, bool]] = []
        self._loss_functions: list[Callable[[], Any]] = []
        self._updates: list[tuple[Operation, bool]] = []
        self._base_name: str = (
            name.name if isinstance(name, VariableScope) else name or _snake_case(type(self).__name__)
        )
        self._name: str = name if name and isinstance(name, str) else self._numbered_name()
        self._scope: VariableScope | None = None
        if scope:
            with variable_scope(scope) as self._scope:
                pass

    def _numbered_name(self) -> str:
        counts: Counter[str] = graph_singleton("__layer_names", Counter)
        counts[self._base_name] += 1
        return f"{self._base_name}_{counts[self._base_name]}"

    @property
    def name(self) -> str:
        return self._name

    @property
    def dtype(self) -> str | None:
        """The name of the weights' default type. Unless it was given, it is that of the first input."""
        return self._dtype

    @property
    def scope_name(self) -> str:
        """The prefix of the variables' names."""
        if self._scope is None:
            raise ValueError(f"The layer {self.name!r} has no scope yet: it takes one when it is first called.")
        return self._scope.name

    @property
    def trainable_weights(self) -> list[Any]:
        return list(self._trainable_weights) if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[Any]:
        return ([] if self.trainable else self._trainable_weights) + self._non_trainable_weights

    @property
    def weights(self) -> list[Any]:
        return self.trainable_weights + self.non_trainable_weights

    @property
    def trainable_variables(self) -> list[Any]:
        return self.trainable_weights

    @property
    def non_trainable_variables(self) -> list[Any]:
        return self.non_trainable_weights

    @property
    def variables(self) -> list[Any]:
        return self.weights

    @property
    def losses(self) -> list[Tensor]:
        computed = [loss for function in self._loss_functions if (loss := function()) is not None]
        return computed + [loss for loss, _ in self._losses]

    @property
    def updates(self) -> list[Operation]:
        """The ops that each call has added to `UPDATE_OPS`. A layer that is not trainable has none."""
        return [update for update, _ in self._updates] if self.trainable or self.stateful else []

    def build(self, input_shape: Any) -> None:
        """Makes the weights, before the first call. The shapes are nested as the inputs are."""
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Computes the outputs."""
        return inputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        """The shape of the outputs for inputs of this shape."""
        raise NotImplementedError(f"{type(self).__name__} does not define compute_output_shape.")

    def _settle_scope(self, requested: Any = None) -> VariableScope:
        if self._scope is None:
            # A name that was made unique could not be that of the variables to reuse.
            target = self._base_name if requested is None and self._reuse else requested
            with variable_scope(target, self._base_name) as self._scope:
                pass
        return self._scope

    @contextmanager
    def _own_scopes(self, requested: Any = None) -> Iterator[VariableScope]:
        reuse = True if self.built else self._reuse
        with variable_scope(self._settle_scope(requested), reuse=reuse, auxiliary_name_scope=False) as scope:
            with name_scope(scope.original_name_scope):
                yield scope

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        partitioner: Any = None,
    ) -> Any:
        """Gets a variable in the layer's scope, as `get_variable` does, and lists it. Only a new one is regularized."""
        if synchronization == VariableSynchronization.ON_READ:
            if trainable:
                raise ValueError(f"The weight {name!r} cannot be both trainable and synchronized ON_READ.")
            trainable = False
        trainable = bool(self.trainable and (trainable is None or trainable))
        dtype = as_dtype(dtype or self._dtype or "float32").base_dtype
        self._dtype = self._dtype or dtype.name
        regularizer, known = named.regularizer(regularizer), get_collection_ref(GraphKeys.GLOBAL_VARIABLES)
        count_before = len(known)
        with self._own_scopes():
            weight = state.get_variable(
                name,
                () if shape is None else shape,
                dtype,
                named.initializer(initializer),
                trainable=trainable,
                partitioner=partitioner,
                use_resource=use_resource,
                constraint=named.constraint(constraint),
                synchronization=synchronization,
                aggregation=aggregation,
            )
            if regularizer is not None and getattr(weight, "is_eager", False):
                if not any(weight is each for each in self.weights):
                    self.add_loss(lambda: regularizer(weight))
            elif regularizer is not None and len(known) > count_before:
                for part in weight if isinstance(weight, state.PartitionedVariable) else [weight]:
                    # A cell is built inside a loop, but the loss of its weights is wanted outside.
                    with init_scope(), name_scope(f"{name}/Regularizer"):
                        self.add_loss(regularizer(part))
        self._list_weight(weight, trainable)
        self._track_trackable(weight, name, overwrite=True)
        return weight

    def add_variable(self, *args: Any, **kwargs: Any) -> Any:
        """The old name of `add_weight`."""
        return self.add_weight(*args, **kwargs)

    def _list_weight(self, weight: Any, trainable: bool) -> None:
        weights = self._trainable_weights if trainable else self._non_trainable_weights
        if not any(weight is each for each in weights):
            weights.append(weight)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Adds tensors, or what functions return, to `REGULARIZATION_LOSSES`. Give `inputs` if they depend on any."""
        for each in nest.flatten(losses):
            if callable(each) and executing_eagerly_outside_functions():
                self._loss_functions.append(each)
            elif (loss := each() if callable(each) else each) is not None:
                loss = loss if isinstance(loss, Tensor) else convert_to_tensor(loss, preferred_dtype="float32")
                self._losses.append((loss, inputs is not None))
                if not loss.is_eager:
                    add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Lists ops, or what functions return, for `UPDATE_OPS`. Give `inputs` if they depend on any."""
        graph = get_default_graph()
        for each in nest.flatten(updates):
            update = each() if callable(each) else each
            # Eager code and functions run every update where it is made.
            if update is not None and not (graph.executes_eagerly or graph.building_function):
                if not isinstance(update, Operation):
                    update = (update if hasattr(update, "op") else convert_to_tensor(update)).op
                self._updates.append((update, inputs is not None))

    @staticmethod
    def _those_for(inputs: Any, items: Sequence[tuple[Any, bool]]) -> list[Any]:
        if inputs is None:
            return [item for item, is_conditional in items if not is_conditional]
        sources = set(nest.flatten(inputs))
        return [item for item, is_conditional in items if is_conditional and _depends_on(item, sources)]

    def get_losses_for(self, inputs: Any) -> list[Tensor]:
        """The losses that depend on `inputs`, or for None, those that depend on no inputs."""
        return self._those_for(inputs, self._losses)

    def get_updates_for(self, inputs: Any) -> list[Operation]:
        """The updates that depend on `inputs`, or for None, those that depend on no inputs."""
        return self._those_for(inputs, self._updates if self.updates else [])

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Builds the layer if need be, and calls it. The keyword `scope` gives it a scope, if it has none yet."""
        graph = graph_of(nest.flatten(inputs))
        if graph.outermost.executes_eagerly:
            self._losses = [(loss, False) for loss, is_of_a_call in self._losses if not is_of_a_call]
        with graph.as_default(), self._own_scopes(kwargs.pop("scope", None)) as scope:
            if any(isinstance(x, np.ndarray | float | int) for x in nest.flatten(inputs)):
                inputs = nest.map_structure(_as_input, inputs)
            check_inputs(self.input_spec, inputs, self.name)
            if not self.built:
                self._build_for(inputs)
            if "scope" in inspect.signature(self.call).parameters:
                kwargs["scope"] = scope
            outputs = self.call(inputs, *args, **kwargs)
            if outputs is None:
                raise ValueError(f"The `call` method of layer {self.name} must return tensors, but returned None.")
            if self.activity_regularizer is not None:
                self._regularize_activity(inputs, outputs)
        if updates := self.updates:
            listed = set(graph.get_collection(GraphKeys.UPDATE_OPS))
            for update in dict.fromkeys(updates):
                if update not in listed:
                    graph.add_to_collection(GraphKeys.UPDATE_OPS, update)
        return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """The same as calling the layer."""
        return self(inputs, *args, **kwargs)

    def _build_for(self, inputs: Any) -> None:
        flat = nest.flatten(inputs)
        if self._dtype is None and flat and is_tensor(flat[0]):
            self._dtype = flat[0].dtype.base_dtype.name
        has_shapes = all(hasattr(x, "shape") for x in flat)
        self.build(nest.map_structure(lambda x: x.shape, inputs) if has_shapes else None)
        self.built = True

    def _regularize_activity(self, inputs: Any, outputs: Any) -> None:
        with name_scope("ActivityRegularizer"):
            for output in nest.flatten(outputs):
                if (loss := self.activity_regularizer(output)) is not None:
                    loss = convert_to_tensor(loss)
                    self.add_loss(loss / maths.cast(arrays.shape(output)[0], loss.dtype), inputs)

    def __deepcopy__(self, memo: dict[int, Any]) -> Layer:
        """The copy shares what belongs to the graph: the scope, the weights and other tensors."""
        twin = memo[id(self)] = copy.copy(self)
        of_graph = (Operation, VariableScope, variable_scope, state.PartitionedVariable)
        memo.update({id(x): x for x in nest.flatten(vars(self)) if is_tensor(x) or isinstance(x, of_graph)})
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def count_params(self) -> int:
        """How many numbers the weights hold."""
        if not self.built:
            raise ValueError(f"The layer {self.name} is not built, so it has no weights to count yet.")
        return sum(TensorShape(weight.shape).num_elements() or 0 for weight in self.weights)

    def _session(self) -> Any:
        if (session := get_default_session()) is None:
            raise ValueError(f"The values of the weights of {self.name} are in a session, but none is the default.")
        return session

    def get_weights(self) -> list[Any]:
        """The values of `weights` in the default session."""
        if executing_eagerly_outside_functions():
            return [weight.numpy() for weight in self.weights]
        return list(self._session().run(self.weights))

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Gives `weights` these values in the default session."""
        wanted, given = [tuple(each.shape.as_list()) for each in self.weights], [np.shape(each) for each in weights]
        if wanted != given:
            raise ValueError(f"The weights of {self.name} have the shapes {wanted}, but the values have {given}.")
        for weight, value in zip(self.weights, weights):
            weight.load(value, None if weight.is_eager else self._session())
