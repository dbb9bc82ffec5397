"""`TestCase`: each test starts with an empty graph and fixed seeds."""

from __future__ import annotations

import contextlib
import io
import random
import tempfile
import threading
import unittest
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from minigraph.api.test.assertions import Assertions
from minigraph.formats import protos
from minigraph.framework import (
    Graph,
    IndexedSlices,
    SparseTensor,
    SparseTensorValue,
    executing_eagerly,
    get_default_session,
    nest,
    reset_default_graph,
    set_random_seed,
)
from minigraph.framework.indexed_slices import IndexedSlicesValue
from minigraph.runtime import Session

_SEED = 87654321


class _CheckedThread(threading.Thread):
    def __init__(self, case: unittest.TestCase, call: Callable[[], Any]) -> None:
        super().__init__()
        self._case, self._call, self.is_joined = case, call, False
        self._error: Exception | None = None

    def run(self) -> None:
        try:
            self._call()
        except Exception as error:
            self._error = error

    def join(self, timeout: float | None = None) -> None:
        self.is_joined = True
        super().join(timeout)
        if self._error is not None:
            self._case.fail(f"Error in checkedThread: {self._error!r}")


class TestCase(Assertions):
    """A `unittest.TestCase` with sessions, and with assertions about tensors."""

    _cached: tuple[Session, Any] | None = None
    _temp_dir: str | None = None

    def setUp(self) -> None:
        super().setUp()
        self._cached = None  # A test may call this again, and the session belongs to the graph that goes.
        random.seed(_SEED)
        np.random.seed(_SEED)
        reset_default_graph()
        set_random_seed(_SEED)

    def get_temp_dir(self) -> str:
        """A directory of this test's own, which is deleted after it."""
        if self._temp_dir is None:
            self._temp_dir = self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        return self._temp_dir

    def evaluate(self, tensors: Any) -> Any:
        """The values of a nest of tensors: eagerly, or in the default session, or else in the cached one."""
        if executing_eagerly():
            return nest.map_structure(_eager_value, tensors)
        if (session := get_default_session()) is not None:
            return session.run(tensors)
        with self.cached_session() as session:
            return session.run(tensors)

    def _new_session(self, graph: Graph | None, config: Any, force_gpu: bool) -> Session:
        return Session(graph=graph, config=config or protos.ConfigProto(allow_soft_placement=not force_gpu))

    @contextlib.contextmanager
    def _using(self, session: Session, use_gpu: bool, force_gpu: bool) -> Iterator[Session]:
        device = "/device:GPU:0" if force_gpu else None if use_gpu else "/device:CPU:0"
        with session.graph.as_default(), session.as_default():
            with session.graph.device(device) if device else contextlib.nullcontext():
                yield session

    @contextlib.contextmanager
    def session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Any]:
        """A context with a new default session, which is closed at its end."""
        if executing_eagerly() and graph is None:
            yield SimpleNamespace(run=self.evaluate)
            return
        with contextlib.closing(self._new_session(graph, config, force_gpu)) as session:
            with self._using(session, use_gpu, force_gpu):
                yield session

    @contextlib.contextmanager
    def cached_session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Any]:
        """A context whose default session is the same throughout the test."""
        if executing_eagerly() and graph is None:
            yield SimpleNamespace(run=self.evaluate)
            return
        if self._cached is None:
            self._cached = self._new_session(graph, config, force_gpu), config
            self.addCleanup(self._cached[0].close)
        session, first_config = self._cached
        if graph not in (None, session.graph) or config not in (None, first_config):
            raise ValueError("The cached session has another graph or config. Use self.session() for a new one.")
        with self._using(session, use_gpu, force_gpu):
            yield session

    def test_session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> contextlib.AbstractContextManager[Any]:
        """`cached_session` without a graph or a config, and `session` with one."""
        if self._testMethodName == "test_session":
            self.skipTest("Not a test.")  # Its name makes `unittest` collect it.
        make = self.cached_session if graph is None and config is None else self.session
        return make(graph, config, use_gpu, force_gpu)

    test_session.__test__ = False  # type: ignore[attr-defined]

    def checkedThread(
        self, target: Callable[..., Any], args: Sequence[Any] | None = None, kwargs: Mapping[str, Any] | None = None
    ) -> threading.Thread:
        """A thread, not yet started, whose exception fails the test at `join`. It must be joined."""
        thread = _CheckedThread(self, lambda: target(*args or (), **kwargs or {}))
        self.addCleanup(lambda: self.assertTrue(thread.is_joined, "A checked thread was not joined."))
        return thread

    @contextlib.contextmanager
    def captureWritesToStream(self, stream: Any) -> Iterator[Any]:
        """A context that diverts what Python writes to `stream`. What it gives has the text as `contents()`."""
        from unittest import mock

        written = io.StringIO()
        with mock.patch.object(stream, "write", written.write):
            yield SimpleNamespace(contents=written.getvalue)


def _eager_value(item: Any) -> Any:
    if callable(item):
        return nest.map_structure(_eager_value, item())
    if isinstance(item, SparseTensor):
        return SparseTensorValue(*map(_eager_value, (item.indices, item.values, item.dense_shape)))
    if isinstance(item, IndexedSlices):
        return IndexedSlicesValue(*map(_eager_value, (item.values, item.indices, item.dense_shape)))
    if item is not None and not hasattr(item, "numpy"):
        raise ValueError(f"Unsupported type {type(item)}.")
    return None if item is None else item.numpy()
