"""Facts that lowering needs and only running can tell: the rank of a host call's result, or a computed axis.

A step is lowered for a guess at each, and checks it. A wrong guess ends the step with the truth, and the session runs
it again. A guess of None is always wrong, so the step is lowered only that far.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NoReturn, TypeAlias

import numpy as np

from minigraph.ir import Element, Value, prim, primitives

Guess: TypeAlias = tuple[int, ...] | None
Guesses: TypeAlias = Mapping[str, Guess]

WRONG_GUESS = "WrongGuess"
"""The `error` of a failure whose message is a guess's key, followed by the true numbers."""

_MOST_NUMBERS = 64


class NeedsGuessError(prim.NotStaticError):
    """Lowering can go on if it has a guess for each of `keys`."""

    def __init__(self, value: Value, what: str, keys: Sequence[str]) -> None:
        super().__init__(value, what)
        self.keys = keys


def rank_key(op_name: str, position: int) -> str:
    return f"rank({op_name}:{position})"


def input_key(op_name: str, position: int) -> str:
    return f"input({op_name}:{position})"


def can_guess(value: Value) -> bool:
    is_small = isinstance(value.size, int) and value.size <= _MOST_NUMBERS
    return is_small and value.type.is_static and value.element.numpy.kind in "bi" and prim.known(value) is None


def guessed(value: Value, key: str, guess: Guess) -> Value:
    """`value` as a constant, after a check that it is one."""
    if not can_guess(value):
        return value
    flat = prim.convert(prim.flatten(value), Element.I64)
    numbers = [prim.take(flat, 0, i) for i in range(int(flat.size))]  # type: ignore[arg-type]
    message = prim.escape(key) + " {}" * len(numbers)
    if guess is None or len(guess) != len(numbers):
        prim.check(prim.constant(False, Element.BOOL), message, *numbers, error=WRONG_GUESS)
        stop_lowering()
    entries = np.array(guess, np.int64)
    prim.check(prim.eq(flat, prim.constant(entries)), message, *numbers, error=WRONG_GUESS)
    return prim.reshape(prim.constant(entries.astype(value.element.numpy)), value.shape)


def stop_lowering() -> NoReturn:
    """Follows a node that is sure to end the step with a wrong guess."""
    prim.fail("The step went on after a wrong guess.", error="InternalError")


def fail_when_reached(failure: prim.StepFailure) -> None:
    """Makes a fault that lowering is sure of fail only the runs that get this far."""
    builder = prim.current()
    builder.origin = failure.origin
    builder.add(primitives.Check(failure.error, prim.escape(failure.message)), [prim.constant(False, Element.BOOL)])
