"""Sessions: they own the variables' values, and run steps of a graph."""

from __future__ import annotations

import contextlib
import itertools
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self

from minigraph.framework import errors
from minigraph.framework.defaults import default_session, symbolic_graph
from minigraph.framework.graph import Graph
from minigraph.framework.names import as_name
from minigraph.ir.prim import StepFailure
from minigraph.ops.core.resources import waiting_at_most
from minigraph.passes import Pass, Pipeline, StepGraph, default_pipeline
from minigraph.runtime import tasks, tracing
from minigraph.runtime.calls import Call, Request, forgetter
from minigraph.runtime.companions import CompanionWatch
from minigraph.runtime.compiler import Compiler
from minigraph.runtime.config import read_config, wants_trace
from minigraph.runtime.described_calls import DescribedCall
from minigraph.runtime.explanation import Explanation
from minigraph.runtime.feeds import flatten_feeds, is_simple_key
from minigraph.runtime.fetches import flatten_fetches, is_single, rebuild
from minigraph.runtime.handles import TensorHandle
from minigraph.runtime.native import NativeStep, Workspaces
from minigraph.runtime.partial_runs import PartialRun
from minigraph.runtime.plan import Plan
from minigraph.runtime.routes import explain_need
from minigraph.runtime.storage import Storage

_MOST_PLANS = 256
_MOST_CALLS = 4096
_NO_FEEDS: Mapping[Any, Any] = {}
_partial_run_numbers = itertools.count()


class DeviceAttributes(NamedTuple):
    name: str
    device_type: str
    memory_limit_bytes: int = 2**28
    """What TensorFlow reports for any CPU. It limits nothing."""


class Session:
    """Runs steps of a graph, each as one native call. Threads may share a session.

    With the `target` of a `train.Server`, the variables are that server's.
    `passes` replaces the compiler's pipeline; see `minigraph.passes`.
    """

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: Any = None, *, passes: Iterable[Pass] | None = None
    ) -> None:
        if not isinstance(target, str | bytes):
            raise TypeError(f"target must be a string, but got {type(target)}. Did you mean Session(config=...)?")
        self._target = as_name(target)
        self._task = None if self._target in ("", "local") else tasks.task_at(self._target)
        if graph is not None and not isinstance(graph, Graph):
            raise TypeError(f"graph must be a tf.Graph, but got {type(graph)}")
        self._graph = symbolic_graph() if graph is None else graph
        self._config = self._task.config if config is None and self._task else config  # Libraries read it by this name.
        self._settings = read_config(self._config)
        # Calls whose `quick` holds addresses of variables. No reference leads back to the session, so dropping it
        # frees its memory at once.
        self._quick_calls: weakref.WeakSet[Call] = weakref.WeakSet()
        self._storage = self._open_storage()
        self._storage.resources.timeout_secs = self._settings.timeout_secs
        pipeline = default_pipeline() if passes is None else Pipeline(passes)
        self._compiler = Compiler(pipeline, self._storage, Workspaces(self._storage, self._settings.threads))
        self._workspace = self._compiler.workspaces.quick.words
        self._calls: dict[Hashable, Call] = {}
        """By the fetches and then the keys of the feeds. A list of fetches ends in `...`, which no program fetches."""
        self._plans: dict[Hashable, Plan] = {}
        self._partial_runs: dict[str, PartialRun] = {}
        self._companions = CompanionWatch(self._graph)
        self._lock = threading.RLock()
        self._closed = False
        self._scopes: contextlib.ExitStack | None = None

    def _open_storage(self) -> Storage:
        if self._task is None:
            return Storage(forgetter(self._quick_calls))
        self._quick_calls = tasks.quick_calls
        return tasks.SharedStorage(self._task, len(self._settings.devices))

    @staticmethod
    def reset(target: str, containers: Iterable[str] | None = None, config: Any = None) -> None:
        """Ends the sessions on a server, and empties these containers, or the default one, in all its cluster."""
        tasks.task_at(as_name(target)).reset([*map(as_name, containers or [""])])

    @property
    def _devices(self) -> tuple[str, ...]:
        return self._storage.devices or self._settings.devices

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def graph_def(self) -> Any:
        return self._graph.as_graph_def()

    @property
    def sess_str(self) -> str:
        return self._target

    @property
    def compile_count(self) -> int:
        """How many native steps this session has built, those that it found in the disk cache included."""
        return self._compiler.count

    def list_devices(self) -> list[DeviceAttributes]:
        return [DeviceAttributes(name, "CPU") for name in self._devices]

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        """Runs one step, and returns the values of `fetches`, nested as they are. An op gives None.

        A fetch is a tensor, an op, a variable, `IndexedSlices`, or the name of a tensor or op. `feed_dict` gives values
        that stand in for any tensors.
        """
        # This is the hot path: one lookup and one native call, which checks the feeds itself.
        feeds = feed_dict or _NO_FEEDS
        is_list = fetches.__class__ is list
        try:
            call = self._calls[(*fetches, ..., *feeds) if is_list else (fetches, *feeds)]
        except (KeyError, TypeError):
            call = None
        if call is None or options is not None or run_metadata is not None:
            traced = run_metadata if wants_trace(options, run_metadata) else None
            if options is None or options.timeout_in_ms <= 0:
                return self._run_any(fetches, feeds, traced)
            with waiting_at_most(options.timeout_in_ms / 1000):
                return self._run_any(fetches, feeds, traced)
        try:
            results = call.quick(self._workspace, *feeds.values())
        except StepFailure as failure:
            raise self._public_error(failure) from None
        if results is None:
            results = self._finish(call, feeds.values())
        return results if is_list else results[0]

    def _run_any(self, fetches: Any, feeds: Any, run_metadata: Any) -> Any:
        flat = flatten_fetches(fetches)
        if run_metadata is not None:
            return rebuild(fetches, iter(self._run_traced(flat, _flat_feeds(feeds), run_metadata)))
        start = (fetches,) if is_single(fetches) else (*flat, ...)
        try:
            call = self._calls.get((*start, *feeds.keys()))
        except (AttributeError, TypeError):
            call = None
        if call is None:
            feeds = _flat_feeds(feeds)
            key = (*start, *feeds)
            call = self._calls.get(key) if all(isinstance(fetch, Hashable) for fetch in flat) else None
            call = call or self._prepare(key, flat, feeds)
        return rebuild(fetches, iter(self._finish(call, feeds.values())))

    def _run_traced(self, fetches: Iterable[Any], feeds: Mapping[Any, Any], run_metadata: Any) -> list[Any]:
        request = self._request(fetches, feeds)
        with self._lock:
            plan = self._plan(request, self._compiler.tracing)
        with self._public_errors():
            step, results = plan.run(dict(zip(request.feed_names, request.convert(feeds.values()))))
        if isinstance(step, NativeStep):
            tracing.record(run_metadata, self._devices[0], step.interface.probes, results[-1])
        values = [None if position is None else results[position] for position in request.layout()]
        return self._with_handles(request, values)

    def explain(self, fetches: Any, feed_dict: Any = None, *, timed: bool = False) -> Explanation:
        """What `run` would compile now for these arguments: the step after each pass, its kernels and its host calls.

        The variables that the step reads must be initialized. It runs nothing unless `timed`, which runs the step on
        copies of them. Host calls, such as a dequeue, then do happen, once.
        """
        feeds = _flat_feeds(feed_dict)
        request = self._request(flatten_fetches(fetches), feeds)
        arrays = dict(zip(request.feed_names, request.convert(feeds.values())))
        with self._lock, self._public_errors():
            plan = self._plan(request, self._compiler)
            graphs = list(self._compiler.graph_stages(self._step_graph(request)))
        with self._public_errors():
            return Explanation(self._graph, graphs, self._compiler, plan, arrays, timed)

    def _finish(self, call: Call, values: Iterable[Any]) -> list[Any]:
        """Carries on where a quick run declined."""
        arrays = call.request.convert(values)
        try:
            results = call.quick(self._workspace, *arrays)
            if results is None:
                self._check_open()
                results = self._with_handles(call.request, call.run(arrays))
            return results
        except StepFailure as failure:
            raise self._public_error(failure, call.plan.graph) from failure.__cause__

    def _with_handles(self, request: Request, values: list[Any]) -> list[Any]:
        for position in request.handles:
            values[position] = TensorHandle(values[position], self._storage.resources)
        return values

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        self._storage.check_usable()

    def _request(self, fetches: Iterable[Any], keys: Iterable[Any]) -> Request:
        self._check_open()
        if self._graph.version == 0:
            raise RuntimeError("The Session graph is empty.  Add operations to the graph before calling run().")
        return Request(self._graph, fetches, keys)

    def _prepare(self, key: Hashable, fetches: Iterable[Any], feeds: Mapping[Any, Any]) -> Call:
        request = self._request(fetches, feeds)
        with self._lock:
            call = Call(request, self._plan(request, self._compiler), self._quick_calls.add)
            self._companions.check(call.plan.graph, feeds)
            if len(self._calls) >= _MOST_CALLS:
                self._calls = {}
            self._calls[key] = call
        return call

    def _step_graph(self, request: Request) -> StepGraph:
        graph = StepGraph.of(self._graph, *request.canonical())
        return graph.replace(devices=self._devices, allow_soft_placement=self._settings.allow_soft_placement)

    def _plan(self, request: Request, compiler: Compiler) -> Plan:
        key = (compiler, *request.canonical())
        if key not in self._plans:
            with self._public_errors():
                *_, (_, graph) = self._compiler.graph_stages(self._step_graph(request))
            if self._settings.log_device_placement:
                sys.stderr.writelines(f"{op.name}: ({op.type}): {op.device}\n" for op in graph.ops.values())
            self._plans[key] = plan = Plan(compiler, self._storage.adopt(graph))
            self._evict(plan.is_compiled)
        return self._plans[key]

    def _evict(self, is_compiled: bool) -> None:
        """Compiled plans have a limit of their own, so that a stream of one-off assignments never pushes one out."""
        alike = [key for key, plan in self._plans.items() if plan.is_compiled == is_compiled]
        if len(alike) > _MOST_PLANS:
            dropped = {self._plans.pop(key) for key in alike[: _MOST_PLANS // 4]}
            self._calls = {key: call for key, call in self._calls.items() if call.plan not in dropped}

    def _public_error(self, failure: StepFailure, step: StepGraph | None = None) -> Exception:
        op = None
        with contextlib.suppress(KeyError, IndexError):
            op = self._graph.get_operation_by_name(failure.origin[0])
        route = explain_need(step, op.name) if step and op and op.type == "Placeholder" else ""
        error: Exception = getattr(errors, failure.error)(None, op, failure.message + route)
        return error

    @contextlib.contextmanager
    def _public_errors(self) -> Iterator[None]:
        try:
            yield
        except StepFailure as failure:
            raise self._public_error(failure) from failure.__cause__

    def make_callable(self, fetches: Any, feed_list: Any = None, accept_options: bool = False) -> Callable[..., Any]:
        """A function that takes a value for each member of `feed_list`, and runs `fetches`."""
        if feed_list is not None and not isinstance(feed_list, list | tuple):
            raise TypeError("`feed_list` must be a list or tuple.")
        keys = list(feed_list or ())
        self._request(flatten_fetches(fetches), filter(is_simple_key, keys))

        def run(*values: Any, **options: Any) -> Any:
            if len(values) != len(keys) or (options and not accept_options):
                raise TypeError(
                    f"This callable takes {len(keys)} values" + ("." if accept_options else " and no options.")
                )
            return self.run(fetches, dict(zip(keys, values)), **options)

        return run

    def _make_callable_from_options(self, callable_options: Any) -> DescribedCall:
        # Libraries call this by TensorFlow's name.
        return DescribedCall(self, callable_options)

    def partial_run_setup(self, fetches: Any, feeds: Any = None) -> str:
        """Starts a step that calls of `partial_run` feed and fetch bit by bit, and returns its handle."""
        request = self._request(flatten_fetches(fetches), [] if feeds is None else flatten_fetches(feeds))
        handle = f"partial_run;{next(_partial_run_numbers)}"
        self._partial_runs[handle] = PartialRun(self._graph, request)
        return handle

    def partial_run(self, handle: str, fetches: Any, feed_dict: Any = None) -> Any:
        """As `run`, within the step of `handle`. Each of its feeds and fetches may be named once."""
        feeds = _flat_feeds(feed_dict)
        request = self._request(flatten_fetches(fetches), feeds)
        if (partial := self._partial_runs.get(handle)) is None:
            raise errors.InvalidArgumentError(None, None, "Must run 'setup' before performing partial runs!")
        results = partial.advance(request, feeds.values(), self.run)
        if partial.is_finished:
            del self._partial_runs[handle]
        return rebuild(fetches, iter(results))

    def as_default(self) -> AbstractContextManager[Self]:
        """A context in which `Tensor.eval` and `Operation.run` use this session. It does not close the session."""
        return default_session(self)

    def close(self) -> None:
        """Frees the variables and the compiled steps."""
        with self._lock:
            self._closed = True
            self._calls, self._plans, self._partial_runs = {}, {}, {}
            self._storage.clear()
            self._compiler.workspaces.release()
            self._workspace = self._compiler.workspaces.quick.words

    def _become_default(self, graph_too: bool) -> None:
        self._scopes = contextlib.ExitStack()
        if graph_too:
            self._scopes.enter_context(self._graph.as_default())
        self._scopes.enter_context(self.as_default())

    def _stop_being_default(self) -> None:
        scopes, self._scopes = self._scopes, None
        if scopes:
            scopes.close()

    def __enter__(self) -> Self:
        if self._scopes is not None:
            raise RuntimeError(
                "Session context managers are not re-entrant. Use `Session.as_default()` to enter again."
            )
        self._become_default(graph_too=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop_being_default()
        self.close()


def _flat_feeds(feeds: Any) -> Mapping[Any, Any]:
    if not isinstance(feeds, Mapping) and feeds:
        raise TypeError(f"feed_dict must be a dictionary, but got {type(feeds)}")
    feeds = feeds or _NO_FEEDS
    return feeds if all(map(is_simple_key, feeds)) else dict(flatten_feeds(feeds.items()))


class InteractiveSession(Session):
    """A session that is the default one from its creation until it is closed."""

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: Any = None, *, passes: Iterable[Pass] | None = None
    ) -> None:
        super().__init__(target, graph, config, passes=passes)
        self._become_default(graph_too=graph is not None)

    def close(self) -> None:
        super().close()
        self._stop_being_default()
