"""A whole step as data: what it takes and gives, and the actions in between."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from minigraph_kernels.descriptions import Kernel
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape, Size


class Place(NamedTuple):
    """Where a buffer is.

    `input`, `output` and `constant` number the step's own, `arena` gives a byte offset, and `cell` numbers a buffer
    that grows to fit a size known only at run time.
    """

    space: str
    position: int


@dataclass(frozen=True)
class Run:
    kernel: Kernel
    buffers: tuple[Place, ...]


@dataclass(frozen=True)
class Move:
    destination: Place
    source: Place
    bytes: Size


@dataclass(frozen=True)
class Reserve:
    """Makes a cell hold the product of `factors` bytes. `failure` numbers the error to give if memory runs out."""

    cell: int
    factors: Shape
    keep_contents: bool
    failure: int


@dataclass(frozen=True)
class LoadSize:
    """Gives a symbol the value of an int64, clamped between 0 and `sizes.LIMIT`."""

    symbol: str
    source: Place


@dataclass(frozen=True)
class SetSizes:
    """Gives symbols new values, all computed from the old ones."""

    values: tuple[tuple[str, Size], ...]


@dataclass(frozen=True)
class FailUnless:
    """Ends the step with the error numbered `failure` unless a bool is true, or a size is not negative."""

    condition: Place | Size
    failure: int
    details: tuple[Place | Size, ...]


@dataclass(frozen=True)
class CallHost:
    """Calls back into Python with the site, the buffers' addresses, and the symbols, which it may set."""

    site: int
    buffers: tuple[Place, ...]


@dataclass(frozen=True)
class CallRanks:
    """Calls the MPI function in row `site` of `table`, with `count` elements, of `bytes` in all, for each member.

    If that goes wrong, the details of the error numbered `failure` are the site and an `ExchangeStatus`.
    """

    table: Place
    site: int
    source: Place
    destination: Place
    count: Size
    bytes: Size
    failure: int


@dataclass(frozen=True)
class Branch:
    flag: Place
    if_true: tuple[Action, ...]
    if_false: tuple[Action, ...]


@dataclass(frozen=True)
class Repeat:
    """Runs `body` for as long as `flag` is true. Signal handlers get their turn between iterations."""

    flag: Place
    body: tuple[Action, ...]


@dataclass(frozen=True)
class StartClock:
    pass


@dataclass(frozen=True)
class StopClock:
    """Updates a row of an int64 table: calls, the first one's start, and the sums of nanoseconds and of `amounts`."""

    table: Place
    row: int
    amounts: Shape


Action: TypeAlias = (
    StartClock
    | StopClock
    | Run
    | Move
    | Reserve
    | LoadSize
    | SetSizes
    | FailUnless
    | CallHost
    | CallRanks
    | Branch
    | Repeat
)


def every_action(actions: Sequence[Action]) -> Iterator[Action]:
    for action in actions:
        yield action
        if isinstance(action, Branch):
            yield from every_action(action.if_true + action.if_false)
        elif isinstance(action, Repeat):
            yield from every_action(action.body)


@dataclass(frozen=True)
class Argument:
    """An input that comes as an array on each call. The others are bound to an address beforehand."""

    position: int
    element: Element
    shape: Shape


@dataclass(frozen=True)
class Result:
    """An array to return. Unless `place` is the output numbered `position`, it is copied from there after the step."""

    position: int
    element: Element
    shape: Shape
    place: Place
    failure: int
    """The error to give if it does not fit in memory."""


@dataclass(frozen=True)
class Schedule:
    input_count: int
    arguments: tuple[Argument, ...]
    guards: tuple[tuple[Size, bool], ...]
    """Sizes that must be zero, or must not be, for the step to take its arguments."""
    constants: tuple[bytes, ...]
    symbols: tuple[str, ...]
    arena_bytes: int
    arena_failure: int
    actions: tuple[Action, ...]
    results: tuple[Result, ...]
