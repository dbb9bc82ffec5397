"""Turns an optimizer's update rule into its ops: dense and sparse, for ref and for resource variables."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops.core import FLOATING, INDEX, OpDef, Slot, TypeAttr, op
from minigraph.ops.core.signature import InputType
from minigraph.ops.state.storage import handle_type, require_element

Rule: TypeAlias = Callable[..., Sequence[Value]]
Step: TypeAlias = Callable[[Sequence[Value], Value], list[Value]]
"""Gives the new values of the variables from their old values and a gradient."""

_Parameter = inspect.Parameter


class Update:
    """The ops of one rule.

    The rule's positional parameters are the op's inputs: first the variables, then scalars and the gradient, which is
    called `grad` or `delta`. Its keyword-only parameters are attributes. It returns the variables' new values.
    """

    def __init__(self, name: str, rule: Rule, variables: int, sparse: bool, ref: bool) -> None:
        parameters = inspect.signature(rule).parameters.values()
        inputs = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]
        self._rule = rule
        self._attributes = [each for each in parameters if each.kind is each.KEYWORD_ONLY]
        self._variables = inputs[:variables]
        self._gradient = "grad" if "grad" in inputs else "delta"
        self._gradient_position = inputs.index(self._gradient)
        self._scalars = [each for each in inputs[variables:] if each != self._gradient]
        self._ops = {
            (is_resource, is_sparse): self._declare(name, inputs, is_resource, is_sparse)
            for is_resource in ((False, True) if ref else (True,))
            for is_sparse in ((False, True) if sparse else (False,))
        }

    def __call__(
        self, variables: Sequence[Tensor], grad: Tensor, indices: Tensor | None, *scalars: Any, **attrs: Any
    ) -> Tensor | Operation:
        """Adds the op that suits these refs or handles. With `indices`, `grad` holds only those rows."""
        inputs = [*variables, *scalars]
        inputs[self._gradient_position : self._gradient_position] = [grad] if indices is None else [grad, indices]
        made: Tensor | Operation = self._ops[variables[0].dtype is dtypes.resource, indices is not None](
            *inputs, **attrs
        )
        return made

    def _declare(self, name: str, inputs: list[str], is_resource: bool, is_sparse: bool) -> OpDef[Any]:
        at = self._gradient_position
        names = [*inputs[:at], "grad", "indices", *inputs[at + 1 :]] if is_sparse else inputs

        def body(*operands: Any, use_locking: bool = False, **attrs: Any) -> Slot | None:
            # Steps that write one variable always exclude each other, so there is nothing for `use_locking` to add.
            self._lower(operands, is_sparse, attrs)
            return None if is_resource else operands[0]

        def shape(update: Operation) -> list[TensorShape]:
            return [self._variable_shape(update, is_sparse)] * len(update.outputs)

        body.__doc__ = self._rule.__doc__
        body.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [
                *(
                    _Parameter(
                        each, _Parameter.POSITIONAL_ONLY, annotation="Slot" if each in self._variables else "Value"
                    )
                    for each in names
                ),
                _Parameter("use_locking", _Parameter.KEYWORD_ONLY, default=False, annotation="bool"),
                *self._attributes,
            ]
        )
        types: dict[str, InputType] = {"indices": TypeAttr("Tindices", INDEX), "global_step": dtypes.int64}
        if is_resource:
            types |= dict.fromkeys(self._variables, dtypes.resource)
        return op(
            f"{'Resource' * is_resource}{'Sparse' * is_sparse}Apply{name}",
            out=None if is_resource else "T_ref",
            dtypes=FLOATING,
            types=types,
            ranks={**dict.fromkeys(self._scalars, 0), "indices": 1},
            shape=shape,
            differentiable=False,
            writes=True,
        )(body)

    def _variable_shape(self, update: Operation, is_sparse: bool) -> TensorShape:
        shape = update.inputs[self._gradient_position].shape
        if is_sparse and shape.rank is not None:
            shape.with_rank_at_least(1)[:1].assert_is_compatible_with(update.inputs[self._gradient_position + 1].shape)
            shape = TensorShape([None]).concatenate(shape[1:])
        for storage in update.inputs[: len(self._variables)]:
            dtype, stored = handle_type(storage) if storage.dtype is dtypes.resource else (None, storage.shape)
            if dtype not in (None, update.attrs["T"]):
                raise ValueError(f"{storage.op.name} is {dtype!r}, but its update is {update.attrs['T']!r}")
            shape = stored.merge_with(shape)
        return shape

    def _lower(self, operands: Sequence[Any], is_sparse: bool, attrs: dict[str, Any]) -> None:
        slots, rest = operands[: len(self._variables)], list(operands[len(self._variables) :])
        grad = rest.pop(self._gradient_position - len(slots))
        indices = rest.pop(self._gradient_position - len(slots)) if is_sparse else None
        scalars = dict(zip(self._scalars, map(prim.widen, rest)))

        def step(old: Sequence[Value], grad: Value) -> list[Value]:
            new = self._rule(*map(prim.widen, old), **scalars, **{self._gradient: prim.widen(grad)}, **attrs)
            return [prim.convert(value, grad.element) for value in new]

        for slot in slots:
            require_element(slot, grad.element)
        old = [_conform(slot.read(), name, slots[0].read()) for name, slot in zip(self._variables, slots)]
        new = step(old, _conform(grad, "grad", old[0])) if indices is None else _step_rows(step, old, grad, indices)
        for slot, value in zip(slots, new):
            slot.write(value)


def update(name: str, variables: int, sparse: bool = True, ref: bool = True) -> Callable[[Rule], Update]:
    """Declares `Apply{name}` and its kin from a rule whose first `variables` parameters are variables."""
    return lambda rule: Update(name, rule, variables, sparse, ref)


def _conform(value: Value, name: str, var: Value) -> Value:
    return prim.conform(
        value, var.shape, "var and {} do not have the same shape: {} vs. {}", name, var.shape, value.shape
    )


def _step_rows(step: Step, tables: Sequence[Value], grad: Value, indices: Value) -> list[Value]:
    """Updates the rows `indices` alone. A row that is named several times takes a step for each, in order."""
    shape = tables[0].shape
    if not shape:
        prim.fail("var must be at least 1 dimensional")
    message = "grad must have one row of var for each index, but var has shape {}, grad {} and indices {}"
    grad = prim.conform(grad, indices.shape + shape[1:], message, shape, grad.shape, indices.shape)
    prim.check_indices(indices, shape[0])
    rows = step([prim.gather(table, [indices]) for table in tables], grad)
    if indices.size not in (0, 1):
        rows = _step_repeated_rows(step, rows, grad, indices)
    return [prim.scatter("replace", table, [indices], new) for table, new in zip(tables, rows)]


def _step_repeated_rows(step: Step, rows: Sequence[Value], grad: Value, indices: Value) -> list[Value]:
    """Takes each repeat's step again, from the result of the occurrence before it, until the last is right.

    The loop does not run at all for distinct indices, and never carries more than the gathered rows.
    """
    order = prim.convert(prim.argsort(indices), Element.I64)
    position = prim.iota(indices.shape)
    before = prim.gather(order, [prim.max(position - 1, 0)])
    is_repeat = (position > 0) & prim.eq(prim.gather(indices, [order]), prim.gather(indices, [before]))
    rounds = prim.reduce("max", position - prim.scan("max", prim.select(is_repeat, 0, position), 0), [0])

    def redo(remaining: Value, *carried: Value) -> tuple[Value, list[Value]]:
        previous = prim.scatter("replace", position, [order], prim.select(is_repeat, before, -1))
        redone = step([prim.gather(each, [prim.max(previous, 0)]) for each in carried], grad)
        is_redone = prim.expand_dims(previous >= 0, *range(1, grad.rank))
        return remaining > 1, [remaining - 1, *(prim.select(is_redone, *pair) for pair in zip(redone, carried))]

    return list(prim.repeat(redo, [rounds, *rows], rounds > 0)[1:])
