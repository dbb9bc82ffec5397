"""Assertions on ranks and shapes. They raise `ValueError` at once where static shapes decide, and else return an op."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from minigraph.framework import (
    Dimension,
    Operation,
    Tensor,
    control_dependencies,
    convert_to_tensor,
    dtypes,
    name_scope,
)
from minigraph.ops import arrays, maths
from minigraph.ops.basic import group, no_op
from minigraph.ops.debugging.assertion import Assert
from minigraph.ops.debugging.comparisons import literal_value
from minigraph.ops.debugging.kinds import assert_type


class _Report(NamedTuple):
    """What the caller wants shown of a failure."""

    data: Sequence[Any] | None
    summarize: int | None
    message: str | None

    def static_error(self, text: str) -> ValueError:
        return ValueError(f"{self.message or ''}.  {text}")

    def check(self, condition: Tensor, x: Tensor, *claim: Any) -> Operation:
        default = [self.message or "", *claim, "Received shape: ", arrays.shape(x)]
        return Assert(condition, default if self.data is None else self.data, self.summarize)


def _check_rank(x: Any, ranks: Iterable[Any], relation: str, report: _Report) -> Operation:
    """`relation` is "", " at least" or " in"."""
    x = convert_to_tensor(x, name="x")
    wanted = [convert_to_tensor(rank, name="rank") for rank in ranks]
    for rank in wanted:
        assert_type(rank, dtypes.int32)
        if rank.shape.rank:
            raise ValueError("Rank must be a scalar.")
    claim = f"Tensor {x.name} must have rank{relation}"
    known = [int(value) for rank in wanted if (value := literal_value(rank)) is not None]
    if x.shape.rank is not None and len(known) == len(wanted):
        if x.shape.rank in known or (relation == " at least" and x.shape.rank > known[0]):
            return no_op("static_checks_determined_all_ok")
        shown = tuple(known) if relation == " in" else known[0]
        raise report.static_error(f"{claim} {shown}.  Received rank {x.shape.rank}, shape {x.shape}")
    scalar_checks = [
        Assert(maths.equal(arrays.rank(rank), 0), ["Rank must be a scalar. Received rank: ", rank])
        for rank in wanted
        if rank.shape.rank is None
    ]
    compare: Callable[..., Tensor] = maths.greater_equal if relation == " at least" else maths.equal
    with control_dependencies(scalar_checks):
        matches = [maths.reduce_all(compare(arrays.rank(x), rank)) for rank in wanted]
        return report.check(functools.reduce(operator.or_, matches, convert_to_tensor(False)), x, claim, *wanted)


def assert_rank(
    x: Any,
    rank: Any,
    data: Sequence[Any] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Asserts that `x` has this rank."""
    with name_scope(name, "assert_rank", [x, rank]):
        return _check_rank(x, [rank], "", _Report(data, summarize, message))


def assert_rank_at_least(
    x: Any,
    rank: Any,
    data: Sequence[Any] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Asserts that `x` has this rank or a higher one."""
    with name_scope(name, "assert_rank_at_least", [x, rank]):
        return _check_rank(x, [rank], " at least", _Report(data, summarize, message))


def assert_rank_in(
    x: Any,
    ranks: Iterable[Any],
    data: Sequence[Any] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Asserts that `x` has one of these ranks."""
    with name_scope(name, "assert_rank_in", [x]):
        return _check_rank(x, ranks, " in", _Report(data, summarize, message))


def assert_scalar(tensor: Any, name: str | None = None, message: str | None = None) -> Tensor:
    """Returns the tensor, or raises `ValueError` unless its static shape is that of a scalar."""
    with name_scope(name, "assert_scalar", [tensor]) as scope:
        converted = convert_to_tensor(tensor, name=scope)
        if converted.shape.rank != 0:
            raise ValueError(
                f"{message or ''}Expected scalar shape for {converted.name}, saw shape: {converted.shape}."
            )
        return converted


class _Pattern(NamedTuple):
    x: Tensor
    symbols: list[Any]
    is_open: bool
    """Whether any number of axes may come before those that `symbols` describe."""

    @classmethod
    def parse(cls, x: Any, shape: Any, report: _Report) -> _Pattern:
        x = convert_to_tensor(x)
        if not isinstance(shape, Iterable):
            raise report.static_error(
                f"Tensor {x.name}.  Specified shape must be an iterable.  Received specified shape: {shape}"
            )
        symbols = [symbol.value if isinstance(symbol, Dimension) else symbol for symbol in shape]
        stars = [i for i, symbol in enumerate(symbols) if symbol is ... or (isinstance(symbol, str) and symbol == "*")]
        if any(stars):
            raise report.static_error(
                f"Tensor {x.name} specified shape index {stars[-1]}.  Symbol `...` or `*` for a variable number of "
                "unspecified dimensions is only allowed as the first entry"
            )
        # A scalar and a vector of one element stand for each other.
        return cls(x, symbols[1:], True) if stars else cls(x, symbols or [1], False)

    def check_rank(self, report: _Report) -> Operation:
        count = len(self.symbols)
        if self.is_open:
            return _check_rank(self.x, [count if count > 1 else 0], " at least", report)
        return _check_rank(self.x, *(([0, 1], " in") if count == 1 else ([count], "")), report)

    def size(self, position: int) -> int | Tensor:
        from_end = position - len(self.symbols)
        static = None if self.x.shape.sizes is None else (1, *self.x.shape.sizes)[from_end]
        dynamic: Tensor | int = arrays.concat([[1], arrays.shape(self.x)], 0)[from_end] if static is None else static
        return dynamic


def _explicit_size(symbol: Any) -> int | None:
    try:
        return int(symbol)
    except (TypeError, ValueError):
        return None


def assert_shapes(
    shapes: Iterable[tuple[Any, Any]] | Mapping[Any, Any],
    data: Sequence[Any] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """Asserts that tensors have the shapes paired with them.

    An entry is a size, None or "." for any size, or a symbol that must be the same size wherever it occurs. A leading
    `...` or "*" stands for any number of axes.
    """
    pairs = list(shapes.items() if isinstance(shapes, Mapping) else shapes)
    report = _Report(data, summarize, message)
    with name_scope(name, "assert_shapes", [x for x, _ in pairs]):
        patterns = [_Pattern.parse(x, shape, report) for x, shape in pairs if shape is not None]
        checks = [pattern.check_rank(report) for pattern in patterns]
        bound: dict[Any, tuple[Any, str]] = {}
        with control_dependencies(list(checks)):
            for pattern in patterns:
                checks += _check_sizes(pattern, bound, report)
        return group(*checks)


def _check_sizes(pattern: _Pattern, bound: dict[Any, tuple[Any, str]], report: _Report) -> Iterable[Operation]:
    """`bound` has, for each symbol seen so far, its size and where that came from."""
    x = pattern.x
    for position, symbol in enumerate(pattern.symbols):
        if symbol is None or (isinstance(symbol, str) and symbol == "."):
            continue
        size, axis = pattern.size(position), position - len(pattern.symbols) * pattern.is_open
        wanted: Any = _explicit_size(symbol)
        source = "Specified explicitly"
        if wanted is None:
            wanted, source = bound.setdefault(symbol, (size, f"Specified by tensor {x.name} dimension {axis}"))
        if isinstance(size, int) and isinstance(wanted, int):
            if size != wanted:
                raise report.static_error(
                    f"{source}.  Tensor {x.name} dimension {axis} must have size {wanted}.  "
                    f"Received size {size}, shape {x.shape}"
                )
        elif size is not wanted:
            claim = source, f"Tensor {x.name} dimension", axis, "must have size", wanted
            yield report.check(maths.equal(size, wanted), x, *claim)
