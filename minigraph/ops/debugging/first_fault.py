"""The switch that names the first op that makes a NaN or an infinity, and the op that does its checking."""

from __future__ import annotations

import math

from minigraph.framework import Operation, hooks
from minigraph.framework.stacks import StackEntry
from minigraph.ir import Element, Value, prim
from minigraph.ops.core import FLOATING, Lowered, Slot, TypeList, op

# They compute nothing, and reading a variable through one is no reason to look at it.
_PASSING_ON = frozenset(
    {"Const", "Identity", "IdentityN", "Placeholder", "ReadVariableOp", "Variable", "VariableV2", "VarHandleOp"}
)


def may_make_faults(op_type: str) -> bool:
    return op_type not in _PASSING_ON


def _floats(lowered: Lowered) -> Value | None:
    value = lowered.value if isinstance(lowered, Slot) else lowered
    return prim.widen(value) if isinstance(value, Value) and value.element.is_float else None


def _count(found: Value) -> Value:
    return prim.reduce("add", prim.convert(found, Element.I64), range(found.rank))


@op("_Blame", out=None, types={"tensors": TypeList("T")}, foldable=False, differentiable=False)
def blame(tensors: list[Lowered], *, place: str, sources: list[str]) -> None:
    """Fails if the first tensor has a NaN, or an infinity that none of the others has, which `sources` names."""
    checked, *inputs = map(_floats, tensors)
    if checked is None:
        return
    known = [(name, x) for name, x in zip(sources, inputs) if x is not None]
    message = "Detected Infinity or NaN {}, of shape {}: {} of its elements are {}."
    nans, infinities = _count(prim.ne(checked, checked)), _count(prim.eq(abs(checked), math.inf))
    is_excused = prim.eq(infinities, 0)
    if isinstance(first := tensors[0], Slot) and first.stored and (old := _floats(first.stored)):
        known.append((first.key, old))
    for name, x in known:
        is_new = prim.eq(nans, 0) | prim.eq(_count(prim.ne(x, x)), 0)
        prim.check(is_new, message + " Its input {} already had NaN.", place, checked.shape, nans, "NaN", name)
        is_excused |= _count(prim.eq(abs(x), math.inf)) > 0
    prim.check(prim.eq(nans, 0), message, place, checked.shape, nans, "NaN")
    prim.check(is_excused, message, place, checked.shape, infinities, "infinite")


class _Switch:
    """While it is on, sessions add the `check-numerics` pass to new steps, and it checks eager ops itself."""

    def __init__(self) -> None:
        self.entry: StackEntry[hooks.Observer | None] | None = None

    def observe(self, op: Operation) -> None:
        if not (op.graph.executes_eagerly and may_make_faults(op.type)):
            return
        sources = [str(position) for position in range(len(op.inputs))]
        with hooks.observers.push(None):
            for position, output in enumerate(op.outputs):
                if output.dtype in FLOATING:
                    blame(
                        [output, *op.inputs], place=f"in output {position} of {op.type}", sources=sources, name="check"
                    )


_switch = _Switch()


def is_checking_numerics() -> bool:
    return _switch.entry is not None


def enable_check_numerics(stack_height_limit: int = 30, path_length_limit: int = 50) -> None:
    """Raises `InvalidArgumentError` for the first op that makes a NaN or an infinity, with the line that made the op.

    It covers the steps and functions that first run from now on, and this thread's eager ops. The arguments are hints
    without effect.
    """
    if _switch.entry is None:
        _switch.entry = hooks.observers.push(_switch)
        _switch.entry.__enter__()


def disable_check_numerics() -> None:
    """Undoes `enable_check_numerics`. A step that has already run keeps its checks."""
    entry, _switch.entry = _switch.entry, None
    if entry:
        entry.__exit__()
