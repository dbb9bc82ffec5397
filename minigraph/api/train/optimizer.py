"""The base class of optimizers. Programs subclass it, so its underscored methods and fields are TensorFlow's too."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from minigraph.api.train import slots
from minigraph.framework import (
    DType,
    Graph,
    GraphKeys,
    IndexedSlices,
    Operation,
    Tensor,
    colocate_with,
    control_dependencies,
    convert_to_tensor,
    convert_to_tensor_or_indexed_slices,
    executing_eagerly,
    executing_eagerly_outside_functions,
    get_collection,
    get_collection_ref,
    get_default_graph,
    init_scope,
    name_scope,
    nest,
    replicas,
)
from minigraph.framework.defaults import graph_of
from minigraph.ops import arrays, autodiff, basic, maths, state
from minigraph.ops.autodiff.gating import gate
from minigraph.ops.core import FLOATING
from minigraph.ops.state.tracking import Trackable
from minigraph.ops.training.updates import Update


class Optimizer(Trackable):
    """Computes gradients and applies them.

    A subclass defines `_apply_dense` and `_apply_sparse` for ref variables, and their `_resource_` forms for resource
    variables. Around those, `apply_gradients` calls `_create_slots`, `_prepare` and `_finish`.
    """

    GATE_NONE = 0
    GATE_OP = 1
    GATE_GRAPH = 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[Hashable, Any]] = {}
        self._non_slot_dict: dict[tuple[str, Graph | None], Any] = {}

    def get_name(self) -> str:
        """The name of the optimizer's ops and slots."""
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Operation:
        """`compute_gradients` and then `apply_gradients`."""
        grads_and_vars = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        _require_a_gradient(grads_and_vars, f" The loss {getattr(loss, 'name', loss)} does not depend on them")
        return self.apply_gradients(grads_and_vars, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        """Pairs each variable, by default each trainable one, with its gradient or None. `loss` may be a function."""
        if gate_gradients not in (Optimizer.GATE_NONE, Optimizer.GATE_OP, Optimizer.GATE_GRAPH):
            raise ValueError(
                f"gate_gradients must be one of GATE_NONE, GATE_OP and GATE_GRAPH, not {gate_gradients!r}."
            )
        if callable(loss) and executing_eagerly_outside_functions():
            return _taped_gradients(loss, var_list, grad_loss)
        if executing_eagerly():
            raise RuntimeError("`loss` passed to Optimizer.compute_gradients should be a function in eager execution.")
        loss = self._call_if_callable(loss)
        self._assert_valid_dtypes([loss] if grad_loss is None else [loss, grad_loss])
        if var_list is None:
            var_list = get_collection(GraphKeys.TRAINABLE_VARIABLES)
            var_list += get_collection(GraphKeys.TRAINABLE_RESOURCE_VARIABLES)
        variables = nest.flatten(var_list)
        if not variables:
            raise ValueError("No variables to optimize.")
        grads = autodiff.gradients(
            loss,
            variables,
            grad_ys=grad_loss,
            gate_gradients=gate_gradients == Optimizer.GATE_OP,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
        )
        if gate_gradients == Optimizer.GATE_GRAPH:
            grads = gate(grads)
        self._assert_valid_dtypes([var for grad, var in zip(grads, variables) if grad is not None])
        return list(zip(grads, variables))

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        """An op that updates each variable that has a gradient, and then adds one to `global_step`.

        In a replica, the gradients of all the replicas are added up first.
        """
        if (replica := replicas.current_replica()) is not None:
            given = [(_as_gradient(grad), var) for grad, var in grads_and_vars]
            merged: Operation = replica.merge_call(self._distributed_apply, (given, global_step, name))
            return merged
        return self._apply_once(grads_and_vars, global_step, name)

    def _distributed_apply(
        self, distribution: Any, grads_and_vars: Sequence[tuple[Any, Any]], global_step: Any = None, name: Any = None
    ) -> Operation:
        pairs = [
            (None if grad is None else distribution.reduce("SUM", grad, axis=None), var) for grad, var in grads_and_vars
        ]
        return self._apply_once(pairs, global_step, name)

    def _apply_once(self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any, name: str | None) -> Operation:
        pairs = [(_as_gradient(grad), var) for grad, var in grads_and_vars]
        if not pairs:
            raise ValueError("No variables provided.")
        _require_a_gradient(pairs, " Check that the loss depends on them")
        pairs = [(grad, var) for grad, var in pairs if grad is not None]
        for _, var in pairs:
            if not isinstance(var, state.Variable):
                raise NotImplementedError(f"Trying to update a Tensor: {var!r}. An optimizer needs variables.")
        variables = [var for _, var in pairs]
        with graph_of(variables).as_default():
            with init_scope():
                self._create_slots(variables)
            with name_scope(name, self._name) as scope:
                self._prepare()
                updates = []
                for grad, var in pairs:
                    with name_scope(f"update_{var.op.name}"):
                        for one_copy in replicas.copy_contexts(var):
                            with one_copy, colocate_with(var):
                                updates.append(self._update_variable(grad, var))
                if global_step is None:
                    done = self._finish(updates, scope)
                else:
                    with control_dependencies([self._finish(updates, "update")]), colocate_with(global_step):
                        done = _count_step(global_step, scope)
            train_op: Operation = done if getattr(done, "is_eager", False) else getattr(done, "op", done)
            if executing_eagerly_outside_functions():
                return train_op
            if train_op not in get_collection(GraphKeys.TRAIN_OP):
                get_collection_ref(GraphKeys.TRAIN_OP).append(train_op)
        return train_op

    def _update_variable(self, grad: Tensor | IndexedSlices, var: Any) -> Any:
        is_resource = slots.is_resource(var)
        if isinstance(grad, IndexedSlices):
            if var.constraint is not None:
                raise RuntimeError(f"Cannot use a constraint function on a sparse variable: {var.name}.")
            if is_resource:
                return self._resource_apply_sparse_duplicate_indices(grad.values, var, grad.indices)
            return self._apply_sparse_duplicate_indices(grad, var)
        update = self._resource_apply_dense(grad, var) if is_resource else self._apply_dense(grad, var)
        if var.constraint is None:
            return update
        with control_dependencies([update]):
            return var.assign(var.constraint(var))

    def get_slot(self, var: Any, name: str) -> Any:
        """The variable of that name which the optimizer keeps for `var`, or None."""
        return self._slots.get(name, {}).get(_key(var))

    def get_slot_names(self) -> list[str]:
        """The names that `get_slot` takes."""
        return sorted(self._slots)

    def variables(self) -> list[Any]:
        """The optimizer's own variables in the default graph, sorted by name."""
        own = [*self._non_slot_variables(), *(slot for each in self._slots.values() for slot in each.values())]
        return sorted((var for var in own if var.graph is get_default_graph()), key=lambda var: var.name)

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        """Makes the variables that the updates of `var_list` need."""

    def _prepare(self) -> None:
        """Makes the tensors that all the updates share."""

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        return self._apply_rule(var, grad, None).op

    def _resource_apply_dense(self, grad: Tensor, handle: Any) -> Any:
        return self._apply_rule(handle, grad, None)

    def _apply_sparse(self, grad: IndexedSlices, var: Any) -> Any:
        """The indices are distinct."""
        return self._apply_rule(var, grad.values, grad.indices)

    def _resource_apply_sparse(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        """The indices are distinct."""
        return self._apply_rule(handle, grad, indices)

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        """The four kinds of update in one, as the built-in optimizers define them.

        No class stands between those and this one, because programs recognise them by `__base__`.
        """
        prefix, kind = "_resource" if slots.is_resource(var) else "", "dense" if indices is None else "sparse"
        raise NotImplementedError(f"{type(self).__name__} does not define {prefix}_apply_{kind}.")

    def _setting(self, value: Any, name: str) -> Tensor:
        return convert_to_tensor(self._call_if_callable(value), name=name)

    def _add_update(
        self,
        rule: Update,
        var: Any,
        slot_names: Sequence[str],
        grad: Tensor,
        indices: Tensor | None,
        settings: Sequence[Any],
        **arguments: Any,
    ) -> Any:
        storage = [each.storage for each in (var, *(self.get_slot(var, name) for name in slot_names))]
        return rule(storage, grad, indices, *cast_like(var, *settings), use_locking=self._use_locking, **arguments)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Any) -> Any:
        return self._apply_sparse(IndexedSlices(*_sum_duplicates(grad.values, grad.indices), grad.dense_shape), var)

    def _resource_apply_sparse_duplicate_indices(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        summed, distinct = _sum_duplicates(grad, indices)
        return self._resource_apply_sparse(summed, handle, distinct)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        """The op, named `name_scope`, that ends the step."""
        return basic.group(*update_ops, name=name_scope)

    def _valid_dtypes(self) -> set[DType]:
        return set(FLOATING)

    def _assert_valid_dtypes(self, tensors: Iterable[Any]) -> None:
        valid = self._valid_dtypes()
        for tensor in tensors:
            if tensor.dtype.base_dtype not in valid:
                expected = ", ".join(sorted(dtype.name for dtype in valid))
                raise ValueError(f"Invalid type {tensor.dtype.base_dtype!r} for {tensor.name}, expected: {expected}.")

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _slot_dict(self, slot_name: str) -> dict[Hashable, Any]:
        return self._slots.setdefault(slot_name, {})

    def _slot_made_by(self, var: Any, slot_name: str, make: Callable[[], Any]) -> Any:
        made = self._slot_dict(slot_name)
        if _key(var) not in made:
            made[_key(var)] = make()
            self._announce_child()
        return made[_key(var)]

    def _get_or_make_slot(self, var: Any, val: Any, slot_name: str, op_name: str) -> Any:
        return self._slot_made_by(var, slot_name, lambda: slots.create_slot(var, op_name, val))

    def _get_or_make_slot_with_initializer(
        self, var: Any, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Any:
        return self._slot_made_by(var, slot_name, lambda: slots.create_slot(var, op_name, initializer, shape, dtype))

    def _zeros_slot(self, var: Any, slot_name: str, op_name: str) -> Any:
        return self._filled_slot(var, 0, slot_name, op_name)

    def _filled_slot(self, var: Any, fill: float, slot_name: str, op_name: str) -> Any:
        return self._slot_made_by(var, slot_name, lambda: slots.create_filled_slot(var, op_name, fill))

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Any) -> Any:
        """A variable that all updates in one graph share, beside the variable `colocate_with` and of its kind."""
        graph = _owning_graph(colocate_with.graph)
        if (name, graph) not in self._non_slot_dict:
            with colocate_with.graph.colocate_with(colocate_with), replicas.copied_like(colocate_with):
                self._non_slot_dict[name, graph] = state.Variable(
                    initial_value, name=name, trainable=False, use_resource=slots.is_resource(colocate_with)
                )
            self._announce_child()
        return self._non_slot_dict[name, graph]

    def _tracked_children(self) -> dict[str, Any]:
        # Of the variables of one name in several graphs, that of the default graph comes last, and stays.
        keys = sorted(self._non_slot_dict, key=lambda key: (key[0], key[1] is _owning_graph(get_default_graph())))
        return super()._tracked_children() | {key[0]: self._non_slot_dict[key] for key in keys}

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Any:
        return self._non_slot_dict.get((name, _owning_graph(graph)))

    def _non_slot_variables(self) -> Iterable[Any]:
        return self._non_slot_dict.values()


def cast_like(var: Any, *settings: Any) -> list[Tensor]:
    return [maths.cast(setting, var.dtype.base_dtype) for setting in settings]


def require_positive(name: str, value: float) -> None:
    if value <= 0:
        raise ValueError(f"{name} must be positive: {value}")


def _key(var: Any) -> Any:
    """The same for every object that stands for one variable, or for one of its copies.

    Programs sort these keys and make their own, so in a graph they are TensorFlow's. Eager names may repeat.
    """
    owner = getattr(var, "storage", var).variable
    whole = var if owner is None else owner
    storage = getattr(getattr(whole, "primary", whole), "storage", var)
    return storage if storage.is_eager or _owning_graph(storage.graph) is None else (storage.graph, storage.op.name)


def _owning_graph(graph: Graph | None) -> Graph | None:
    return None if graph is None or graph.outermost.executes_eagerly else graph.outermost


def _taped_gradients(loss: Callable[[], Any], var_list: Any, grad_loss: Any) -> list[tuple[Any, Any]]:
    with autodiff.GradientTape() as tape:
        tape.watch([] if var_list is None else var_list)
        value = loss()
    variables = nest.flatten(tape.watched_variables() if var_list is None else var_list)
    return list(zip(tape.gradient(value, variables, grad_loss), variables))


def _as_gradient(grad: Any) -> Any:
    try:
        return None if grad is None else convert_to_tensor_or_indexed_slices(grad)
    except TypeError:
        raise TypeError(f"Gradient must be convertible to a Tensor or IndexedSlices, or None: {grad!r}") from None


def _require_a_gradient(grads_and_vars: Sequence[tuple[Any, Any]], advice: str) -> None:
    if all(grad is None for grad, _ in grads_and_vars):
        names = [getattr(var, "name", var) for _, var in grads_and_vars]
        raise ValueError(f"No gradients provided for any variable: {names}.{advice} through ops that have gradients.")


def _sum_duplicates(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    distinct, positions = arrays.unique(indices)
    return maths.unsorted_segment_sum(values, positions, arrays.shape(distinct)[0]), distinct


def _count_step(global_step: Any, name: str) -> Any:
    if slots.is_resource(global_step):
        return global_step.assign_add(1, name=name, read_value=False)
    return state.assign_add(global_step, 1, name=name)
