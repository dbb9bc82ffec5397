"""Whether ops join a graph or run at once. They always join a graph."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext


def executing_eagerly() -> bool:
    """Whether ops run as soon as they are called, which they never do."""
    return False


def graph_mode() -> AbstractContextManager[None]:
    """Returns a context in which ops join a graph."""
    return nullcontext()
