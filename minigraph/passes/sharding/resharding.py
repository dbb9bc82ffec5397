"""Moves a value from one sharding to another, with no more traffic than that takes."""

from __future__ import annotations

from typing import NamedTuple

from minigraph.ir import Shape, Value
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.sharding import Axes, Sharding, axes_of, with_axis


class Shares(NamedTuple):
    """Says that a value is still to be combined with those of the devices along `axes`."""

    function: str
    axes: Axes


class Local(NamedTuple):
    """What one device holds of a value."""

    value: Value
    sharding: Sharding
    shares: Shares | None = None


def _besides(axes: Sharding, *excluded: object) -> Axes:
    return tuple(axis for axis in axes_of(axes) if axis not in excluded)


def combine(local: Local, wanted: Sharding) -> Local:
    """Combines the shares. Along an axis that `wanted` splits the result by, each device gets only its part."""
    x, sharding, shares = local
    if shares is None:
        return local
    function, pending = shares
    for position, axis in enumerate(wanted):
        if axis and axis in pending and not sharding[position]:
            pending = _besides(pending, axis)
            x = emit(p.ReduceScatter(function, position, over=(axis,), within=axes_of(sharding) + pending), x)
            sharding = with_axis(sharding, position, axis)
    if pending:
        x = emit(p.AllReduce(function, over=pending, within=axes_of(sharding)), x)
    return Local(x, sharding)


def reshard(local: Local, wanted: Sharding, shape: Shape) -> Value:
    x, sharding, _ = local
    misplaced = [(position, axis) for position, axis in enumerate(sharding) if axis and axis != wanted[position]]
    # The axes that go altogether go first, which may free the places that the others move to.
    for position, axis in sorted(misplaced, key=lambda each: each[1] in wanted):
        within, sharding = _besides(sharding, axis), with_axis(sharding, position, None)
        if axis in wanted and not sharding[target := wanted.index(axis)]:
            x = emit(p.AllToAll(position, shape[position], target, over=(axis,), within=within), x)
            sharding = with_axis(sharding, target, axis)
        else:
            x = emit(p.AllGather(position, shape[position], over=(axis,), within=within), x)
    missing = tuple(None if have else axis for have, axis in zip(sharding, wanted))
    return emit(p.OwnPart(missing), x) if any(missing) else x
