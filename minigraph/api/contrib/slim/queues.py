"""`slim.queues`: running a graph's input threads for the length of a block."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from minigraph.api import train

__all__ = ["QueueRunners"]


@contextlib.contextmanager
def QueueRunners(session: Any) -> Iterator[None]:
    """Starts the default graph's queue runners, and stops them at the end."""
    coordinator = train.Coordinator()
    threads = train.start_queue_runners(session, coordinator)
    try:
        yield
    finally:
        coordinator.request_stop()
        coordinator.join(threads, ignore_live_threads=True)
