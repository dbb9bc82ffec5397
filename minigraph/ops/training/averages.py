"""The update of a moving average, and the marker that stands for many of them until `insert-ema` expands it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from minigraph.framework import (
    DType,
    Operation,
    Tensor,
    colocate_with,
    constant,
    control_dependencies,
    dtypes,
    name_scope,
)
from minigraph.ir import Value, prim
from minigraph.ops import maths, state
from minigraph.ops.core import FLOATING, Lowered, OpDef, TypeList, op
from minigraph.ops.state import assignments, storage


class Average(NamedTuple):
    """One average and what it follows. Variables may be given as their refs or handles."""

    average: Any
    value: Any
    debiasing: Sequence[Any] = ()
    """Nothing, or the variables that hold the uncorrected average and the number of its updates."""


def _is_handle(variable: Any) -> bool:
    return isinstance(variable, Tensor) and variable.dtype is dtypes.resource


def update_average(which: Average, rate: Tensor, dtype: DType, name: str) -> Any:
    """Moves an average by `rate` of its distance from the value, and gives what the last assignment does."""

    def read(variable: Any) -> Any:
        return storage.read_variable(variable, dtype) if _is_handle(variable) else variable

    def change(
        by_variable: Callable[..., Any], by_handle: OpDef[Operation], variable: Any, value: Any, name: str | None = None
    ) -> Any:
        return (by_handle if _is_handle(variable) else by_variable)(variable, value, name=name)

    def move(variable: Any, name: str | None = None) -> Any:
        distance = read(variable) - read(which.value)
        return change(state.assign_sub, assignments.assign_sub_resource, variable, distance * rate, name)

    def after(update: Any, variable: Any) -> Any:
        if not _is_handle(variable):
            return update
        with control_dependencies([update]):
            return read(variable)

    with colocate_with(which.average):
        rate = maths.cast(rate, dtype)
        if not which.debiasing:
            return move(which.average, name)
        biased, count = which.debiasing
        uncorrected = after(move(biased), biased)
        steps = after(change(state.assign_add, assignments.assign_add_resource, count, constant(1, dtype)), count)
        corrected = uncorrected / (1 - maths.pow(1 - rate, steps))
        return change(state.assign, assignments.assign_resource, which.average, corrected, name)


@op(
    "_UpdateMovingAverages",
    out=None,
    dtypes=FLOATING,
    types={"operands": TypeList("Toperands")},
    writes=True,
    differentiable=False,
)
def marker(rate: Value, operands: list[Lowered], *, dtypes: tuple[DType, ...], debiased: tuple[bool, ...]) -> None:
    """`operands` has the fields of each `Average` in turn, and the attributes have an entry for each."""
    prim.fail("The insert-ema pass must replace this op before it is lowered.", error="FailedPreconditionError")


def mark_updates(rate: Tensor, averages: Sequence[Average], name: str) -> Operation:
    """Adds the marker for updates of these averages, which are variables, under the current control dependencies."""
    operands = [getattr(x, "storage", x) for each in averages for x in (each.average, each.value, *each.debiasing)]
    types = [each.average.dtype.base_dtype for each in averages]
    made = marker(rate, operands, types, [bool(each.debiasing) for each in averages], name)
    # An op normally leaves out the control inputs that one of its inputs already waits for. That would free the
    # updates which do not use that input.
    made.control_inputs = list(dict.fromkeys([*made.graph.current_control_inputs(), *made.control_inputs]))
    return made


def expand_marker(attrs: Mapping[str, Any], rate: Tensor, *operands: Tensor) -> list[Any]:
    """Adds the updates that a marker with these attributes and inputs stands for, and gives their last assignments."""
    take = iter(operands).__next__
    updates = []
    for dtype, is_debiased in zip(attrs["dtypes"], attrs["debiased"]):
        which = Average(take(), take(), (take(), take()) if is_debiased else ())
        with name_scope("AssignMovingAvg") as scope:
            updates.append(update_average(which, rate, dtype, scope))
    return updates
