"""Says why a step was compiled, and tells a waiting user that it is being compiled."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from minigraph.ir import Type, sizes
from minigraph.passes import StepGraph, StepSignature

_PATIENCE_SECONDS = 2.0
_MOST_NAMES = 3


class Compilation(NamedTuple):
    reason: str
    seconds: float
    """How long the call waited, which is short if the disk cache had the step."""


def _some(parts: list[str], separator: str = ", ") -> str:
    rest = len(parts) - _MOST_NAMES
    return separator.join(parts[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")


def _types(signature: StepSignature) -> dict[str, Type]:
    return {**{str(feed): type for feed, type in signature.feeds.items()}, **signature.stored}


def _actual(type: Type, hints: Mapping[str, int]) -> Type:
    return type.with_shape([sizes.evaluate(size, hints) for size in type.shape])


def _changes(old: StepSignature, new: StepSignature) -> Iterator[str]:
    before, after = _types(old), _types(new)
    for name in {**before, **after}:
        if name not in before or name not in after:
            yield f"{name} {'got a' if name in after else 'lost its'} value"
        elif (was := _actual(before[name], old.hints)) != (now := _actual(after[name], new.hints)):
            scope = "" if after[name].is_static else f", so it is compiled for any {after[name]}"
            yield f"{name} changed from {was} to {now}{scope}"
    for feed, value in new.constants.items():
        if feed not in old.constants or old.constants[feed].tolist() != value.tolist():
            yield f"{feed} decides a rank or an axis, and is now {value.tolist()}"
    for key, guess in new.guesses.items():
        if key not in old.guesses or old.guesses[key] != guess:
            yield f"running showed a rank or an axis at {key}"


def reason_to_compile(old: StepSignature | None, new: StepSignature) -> str:
    """`old` is what the same fetches and feeds were last compiled for."""
    if old is None:
        return "The first run with these fetches and feeds."
    changes = _some(list(_changes(old, new)), "; ")
    is_general = _types(old) == _types(new) and old.hints != new.hints
    broken = " The new sizes break something that it took for granted, such as that a size is not 1." * is_general
    return f"{changes or 'Its earlier version had been dropped'}.{broken}"


@contextlib.contextmanager
def announced_if_slow(graph: StepGraph) -> Iterator[None]:
    """On a terminal, says what is going on once the block has lasted a while, and again when it ends."""
    stream = sys.stderr
    try:
        is_terminal = stream.isatty()
    except (AttributeError, ValueError):
        is_terminal = False
    if not is_terminal:
        yield
        return
    began, announced = time.perf_counter(), threading.Event()

    def announce() -> None:
        wanted = _some([*map(str, graph.fetches), *graph.targets])
        print(f"minigraph: compiling {len(graph.ops):,} ops for {wanted} ...", file=stream, flush=True)
        announced.set()

    timer = threading.Timer(_PATIENCE_SECONDS, announce)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
    if announced.is_set():
        print(f"minigraph: compiled in {time.perf_counter() - began:.1f} s", file=stream, flush=True)
