"""Exponential moving averages of variables and tensors."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from minigraph.api.sharding import copy_sharding
from minigraph.api.train import slots
from minigraph.framework import (
    DType,
    GraphKeys,
    Operation,
    Tensor,
    add_to_collection,
    colocate_with,
    control_dependencies,
    convert_to_tensor,
    dtypes,
    executing_eagerly_outside_functions,
    get_collection,
    get_default_graph,
    init_scope,
    name_scope,
    nest,
    replicas,
)
from minigraph.framework.ancestry import ancestors
from minigraph.framework.defaults import graph_of
from minigraph.framework.location import warn_at_user_line
from minigraph.ops import basic, maths, random, state
from minigraph.ops.core import OPS, constant_value
from minigraph.ops.training import averages

_SPACING_ABOVE_ONE = {dtypes.float16: 2**-10, dtypes.bfloat16: 2**-7}


def assign_moving_average(
    variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Any:
    """Moves `variable` toward `value` by `1 - decay` of the distance, and returns its new value.

    `zero_debias` instead keeps an average that starts at zero in `VARIABLE/biased`, counts the updates in
    `VARIABLE/local_step`, and sets `variable` to that average corrected for its start.

    Replicas move a mirrored variable once, toward the mean of their values.
    """
    replica = replicas.current_replica()
    if replica is not None and not getattr(variable, "is_local_to_replica", False):

        def once(strategy: Any, values: Any, decays: Any) -> Any:
            first_decay = strategy.experimental_local_results(decays)[0]
            mean = strategy.reduce("MEAN", values, axis=None)
            return assign_moving_average(variable, mean, first_decay, zero_debias, name)

        return replica.merge_call(once, (convert_to_tensor(value, variable.dtype.base_dtype), decay))
    with name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        rate = convert_to_tensor(1.0 - decay, name="decay")
        _warn_if_stuck(variable.op.name, variable.dtype.base_dtype, rate)
        which = averages.Average(variable, value, _create_debiasing(variable) if zero_debias else ())
        return averages.update_average(which, rate, variable.dtype.base_dtype, scope)


def weighted_moving_average(
    value: Any,
    decay: Any,
    weight: Any,
    truediv: bool = True,
    collections: Sequence[str] | None = None,
    name: str | None = None,
) -> Tensor:
    """The moving average of `value * weight` over that of `weight`. Computing it updates both."""
    with state.variable_scope(name, "WeightedMovingAvg", [value, weight, decay]) as scope:
        value = convert_to_tensor(value)
        weight = convert_to_tensor(weight, value.dtype.base_dtype)

        def average(of: Tensor, name: str) -> Any:
            zeros = random.zeros_initializer()
            kept = state.get_variable(
                name, of.shape, of.dtype.base_dtype, zeros, trainable=False, collections=collections
            )
            return assign_moving_average(kept, of, decay, zero_debias=False)

        divide = maths.truediv if truediv else maths.divide
        return divide(average(value * weight, "value_x_weight"), average(weight, "weight"), name=scope.name)


def _create_debiasing(average: Any) -> list[Any]:
    if not average.is_eager:
        return _new_debiasing(average)
    # Eager code calls again for each update, and every call must continue the same count.
    if "_debiasing" not in vars(average):
        with init_scope():
            vars(average)["_debiasing"] = _new_debiasing(average)
    return list(vars(average)["_debiasing"])


def _new_debiasing(average: Any) -> list[Any]:
    with (
        state.variable_scope(average.op.name) as scope,
        init_scope(),
        colocate_with(average),
        replicas.copied_like(average),
    ):
        scope.set_partitioner(None)
        taken = set() if scope.reuse else {var.op.name for var in scope.global_variables()}

        def create(name: str, shape: Any) -> Any:
            name = next(each for each in _numbered(name) if f"{scope.name}/{each}" not in taken)
            zeros = random.zeros_initializer()
            return state.get_variable(name, shape, average.dtype.base_dtype, zeros, trainable=False)

        return [copy_sharding(average, create("biased", average.shape)), create("local_step", [])]


def _numbered(name: str) -> Iterable[str]:
    return itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))


def _warn_if_stuck(name: str, dtype: DType, rate: Tensor) -> None:
    if dtype not in _SPACING_ABOVE_ONE:
        return
    known, spacing = constant_value(rate), _SPACING_ABOVE_ONE[dtype]
    if known is not None and known.size == 1 and 0 < known.item() < spacing:
        message = (
            f"The moving average '{name}' cannot move: with a decay of {1 - known.item():.6g}, {dtype.name} rounds its "
            f"updates away. Average a float32 copy, or use a decay below {1 - spacing:.3g}."
        )
        warn_at_user_line(message)


class ExponentialMovingAverage:
    """Keeps a shadow variable for each variable or tensor that it is applied to.

    With `num_updates`, the decay is at most `(1 + num_updates) / (10 + num_updates)`. A variable's average starts at
    its initial value. A tensor's starts at zero, which `zero_debias` corrects for.
    """

    def __init__(
        self, decay: Any, num_updates: Any = None, zero_debias: bool = False, name: str = "ExponentialMovingAverage"
    ) -> None:
        self._decay = decay
        self._num_updates = num_updates
        self._zero_debias = zero_debias
        self._name = name
        self._averages: dict[Any, Any] = {}

    @property
    def name(self) -> str:
        """The last part of the shadow variables' names."""
        return self._name

    def apply(self, var_list: Iterable[Any] | None = None) -> Operation:
        """An op that updates the averages of `var_list`, by default the trainable variables. Makes missing ones."""
        sources = list(get_collection(GraphKeys.TRAINABLE_VARIABLES) if var_list is None else var_list)
        for source in sources:
            if not isinstance(source, state.Variable | Tensor):
                raise TypeError(f"Only variables and tensors can be averaged, not {source!r}.")
            if not source.dtype.base_dtype.is_floating:
                raise TypeError(f"The variables must be half, float, or double: {source.name}")
            if isinstance(source, Tensor) and executing_eagerly_outside_functions():
                raise RuntimeError("With eager execution, only variables can be averaged: a tensor lasts for one step.")
        if (replica := replicas.current_replica()) is not None:
            merged: Operation = replica.merge_call(_apply_across_replicas, (self, sources))
            return merged
        with graph_of(sources).as_default():
            # As in TensorFlow, only the op of the call that makes a tensor's average corrects it.
            fresh_tensors = {each for each in sources if isinstance(each, Tensor) and each not in self._averages}
            for source in sources:
                if source not in self._averages:
                    self._averages[source] = self._create_average(source)
            with name_scope(self._name) as scope:
                rate = self._rate()
                updates = []
                for source in sources:
                    average = self._averages[source]
                    _warn_if_stuck(average.op.name, average.dtype.base_dtype, rate)
                    debiasing = _create_debiasing(average) if self._zero_debias and source in fresh_tensors else []
                    updates.append(averages.Average(average, source, debiasing))
                if not any(each.average.is_eager or hasattr(each.average, "primary") for each in updates):
                    return averages.mark_updates(rate, updates, scope)
                moved = [averages.update_average(each, rate, each.average.dtype, "AssignMovingAvg") for each in updates]
                return basic.group(moved, name=scope)

    def _create_average(self, source: Any) -> Any:
        with init_scope():
            if isinstance(source, Tensor):
                return slots.create_filled_slot(source, self._name, 0)
            average = slots.create_slot(source, self._name, source.initialized_value())
        if not source.is_eager:
            add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, source)
        return average

    def _rate(self) -> Tensor:
        decay = convert_to_tensor(float(self._decay) if isinstance(self._decay, int) else self._decay, name="decay")
        if self._num_updates is not None:
            count = maths.cast(self._num_updates, decay.dtype.base_dtype, name="num_updates")
            decay = maths.minimum(decay, (1.0 + count) / (10.0 + count))
        return 1.0 - decay

    def average(self, var: Any) -> Any:
        """The shadow variable of `var`, or None if `apply` has not been given it."""
        return self._averages.get(var)

    def average_name(self, var: Any) -> str:
        """The name that the shadow variable of `var` has, or would get in the current name scope."""
        if var in self._averages:
            return str(self._averages[var].op.name)
        return get_default_graph().unique_name(f"{var.op.name}/{self._name}", mark_as_used=False)

    def variables_to_restore(self, moving_avg_variables: Iterable[Any] | None = None) -> dict[str, Any]:
        """A `var_list` for a `Saver` that loads variables from their averages, and all other variables as they are.

        By default the variables that load their averages are the trainable ones and those that have been averaged.
        """
        if moving_avg_variables is None:
            moving_avg_variables = get_collection(GraphKeys.TRAINABLE_VARIABLES)
            moving_avg_variables += get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES)
        by_key = {self.average_name(var): var for var in moving_avg_variables}
        averaged = {var.name for var in by_key.values()}
        for var in get_collection(GraphKeys.GLOBAL_VARIABLES):
            if var.name not in averaged:
                by_key.setdefault(var.op.name, var)
        return by_key


def _apply_across_replicas(strategy: Any, objects: Any, sources: Sequence[Any]) -> Operation:
    """Each replica may have made its own object, and its own tensors. They all get the averages of the first."""
    local = strategy.experimental_local_results
    first, *others = local(objects)
    merged = [x if isinstance(x, state.Variable) else strategy.reduce("MEAN", x, axis=None) for x in sources]
    versions = [[x] if isinstance(x, state.Variable) else local(x) for x in sources]
    for whole, parts in zip(merged, versions):
        if parts[0] not in first._averages and whole is not parts[0]:
            first._averages[parts[0]] = first._create_average(parts[0])
        if parts[0] in first._averages:
            first._averages[whole] = first._averages[parts[0]]
    update: Operation = first.apply(merged)
    for ema in (first, *others):
        for whole, parts in zip(merged, versions):
            ema._averages.update(dict.fromkeys(parts, first._averages[whole]))
    return update


def add_moving_averages(
    train_op: Any,
    decay: Any,
    var_list: Iterable[Any] | None = None,
    num_updates: Any = None,
    name: str = "ExponentialMovingAverage",
) -> tuple[Operation, ExponentialMovingAverage]:
    """Returns an op that runs `train_op` and then updates averages, and the object that has those averages.

    `var_list` defaults to the trainable floating variables that `train_op` writes. The average of `w` is `w/NAME`,
    whatever variable scope surrounds the call.
    """
    steps = nest.flatten(train_op)
    graph = graph_of(steps)
    with graph.as_default(), control_dependencies(steps):
        if var_list is None:
            written = _written_by(graph.current_control_inputs())
            trainable = get_collection(GraphKeys.TRAINABLE_VARIABLES)
            var_list = [var for var in trainable if var.storage in written and var.dtype.base_dtype.is_floating]
            if not var_list:
                raise ValueError(f"There is nothing to average: {train_op!r} writes no trainable floating variable.")
        sources = list(var_list)
        taken = {var.op.name for var in get_collection(GraphKeys.GLOBAL_VARIABLES)}
        name = next(each for each in _numbered(name) if taken.isdisjoint(f"{x.op.name}/{each}" for x in sources))
        ema = ExponentialMovingAverage(decay, num_updates, name=name)
        with state.variable_scope(state.VariableScope(reuse=False), auxiliary_name_scope=False):
            return ema.apply(sources), ema


def _written_by(ops: Iterable[Operation]) -> set[Tensor]:
    """The refs and handles of the variables that running `ops` changes."""
    written: set[Tensor] = set()
    for op in ancestors(ops, with_control=True):
        if op.type in OPS and OPS[op.type].writes:
            signature = OPS[op.type].signature
            for spec, given in zip(signature.inputs, signature.group(op.inputs, op.attrs)):
                if spec.takes == "Slot":
                    written.update(map(_storage_behind, nest.flatten(given)))
    return written


def _storage_behind(alias: Tensor) -> Tensor:
    # An assignment gives its ref back, and a handle passes through identities.
    while alias.op.inputs:
        alias = alias.op.inputs[alias.value_index]
    return alias
