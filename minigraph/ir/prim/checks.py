"""Rejecting bad input: while lowering if the fault is certain, and otherwise when the step runs.

A message is a template. Each `{}` takes a size, a shape, or for `check` an integer scalar value.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn, TypeAlias

from minigraph.ir import primitives as p
from minigraph.ir.builder import current, emit
from minigraph.ir.core import Value
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Polynomial, Size

Detail: TypeAlias = Size | str | Sequence[Size]
INVALID_ARGUMENT = "InvalidArgumentError"


class StepFailure(Exception):
    """A step cannot go on. The session raises the class of `minigraph.errors` named `error`, blaming `origin`."""

    def __init__(self, error: str, message: str, origin: tuple[str, ...]) -> None:
        super().__init__(message)
        self.error, self.message, self.origin = error, message, origin


def escape(text: str) -> str:
    """Makes any text a template that stands for itself."""
    return text.replace("{", "{{").replace("}", "}}")


def _expand(message: str, details: Sequence[Detail | Value | Sequence[Value]]) -> tuple[str, list[Size | Value]]:
    """Writes in what is known, and leaves one `{}` for each number that is not."""
    holes: list[Size | Value] = []

    def text(detail: Detail | Value | Sequence[Value]) -> str:
        if isinstance(detail, Polynomial | Value):
            holes.append(detail)
            return "\0"
        if isinstance(detail, str | int):
            return str(detail).replace("\0", " ")
        return f"[{','.join(map(text, detail))}]"

    return escape(message.format(*map(text, details))).replace("\0", "{}"), holes


def fail(message: str, *details: Detail, error: str = INVALID_ARGUMENT) -> NoReturn:
    """The op being lowered can never succeed."""
    builder = current()
    template, holes = _expand(message, details)
    shown = [sizes.substitute(hole, builder.hints) for hole in holes if not isinstance(hole, Value)]
    raise StepFailure(
        error, template.format(*(size if isinstance(size, int) else "?" for size in shown)), builder.origin
    )


def require_nonnegative(margin: Size, message: str, *details: Detail, error: str = INVALID_ARGUMENT) -> None:
    if sizes.is_nonnegative(margin):
        return
    if isinstance(margin, int):
        fail(message, *details, error=error)
    template, holes = _expand(message, details)
    current().add(p.Require(margin, error, template, tuple(hole for hole in holes if not isinstance(hole, Value))))


def require_equal(left: Size, right: Size, message: str, *details: Detail, error: str = INVALID_ARGUMENT) -> None:
    require_nonnegative(sizes.minimum(left - right, right - left), message, *details, error=error)


def check(ok: Value, message: str, *details: Detail | Value | Sequence[Value], error: str = INVALID_ARGUMENT) -> None:
    """Ends the step with an error unless every element of `ok` is true."""
    known = current().contents.of(ok)
    if known is not None and all(entry is True for entry in known.flat):
        return
    template, holes = _expand(message, details)
    numbers = [emit(p.Convert(Element.I64), x) if isinstance(x, Value) else emit(p.Dim(x)) for x in holes]
    everywhere = emit(p.Reduce("and", tuple(range(ok.rank))), ok) if ok.rank else ok
    current().add(p.Check(error, template), [everywhere, *numbers])
