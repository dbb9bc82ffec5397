"""`SessionRunHook`, what it is given and gives, and the running of a step with hooks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from minigraph.formats import protos


class SessionRunArgs(NamedTuple):
    """What a hook adds to a step."""

    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    """What a step gave for a hook: `results` are nested as its fetches were."""

    results: Any
    options: Any
    run_metadata: Any


class SessionRunContext:
    """The step that is being run."""

    def __init__(self, original_args: SessionRunArgs, session: Any) -> None:
        self.original_args, self.session = original_args, session
        self.stop_requested = False

    def request_stop(self) -> None:
        """Makes `should_stop` true once this step has run."""
        self.stop_requested = True


class SessionRunHook:
    """Takes part in the life of a monitored session. Override the methods that you need."""

    def begin(self) -> None:
        """Called once, while ops can still be added to the default graph."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """Called when the model is ready, and again after each recovery."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """Called before each step, to which it may add fetches and feeds."""
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """Called after each step that did not raise."""

    def end(self, session: Any) -> None:
        """Called before the session closes, unless an error other than the end of the input closes it."""


def _joined_feeds(feeds: Any, more: Any, complaint: str) -> Any:
    if not (feeds and more):
        return feeds or more
    if twice := [key for key in more if key in feeds]:
        raise RuntimeError(f"{complaint} Conflict(s): {twice}")
    return {**feeds, **more}


def _joined_options(given: Sequence[Any]) -> Any:
    joined = protos.RunOptions()
    for options in given:
        joined.MergeFrom(options)
    joined.trace_level = max(options.trace_level for options in given)
    joined.timeout_in_ms = max(options.timeout_in_ms for options in given)
    return joined


class HookRunner:
    """Runs steps with the hooks' fetches and feeds added."""

    def __init__(self, hooks: Sequence[SessionRunHook]) -> None:
        self._hooks = hooks
        self._no_options, self._no_metadata = protos.RunOptions(), protos.RunMetadata()
        self.stop_requested = False

    def run(self, session: Any, fetches: Any, feed_dict: Any, options: Any, run_metadata: Any) -> Any:
        """`session` is also the one that the hooks are given."""
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict), session)
        # A flat list of fetches takes the session's fast path.
        is_list = fetches.__class__ is list
        combined = [*fetches] if is_list else [fetches]
        own_count = len(combined)
        positions: list[int | None] = []
        hook_feeds = None
        for hook in self._hooks:
            request = hook.before_run(context)
            if request is None or request.fetches is None:
                positions.append(None)
            else:
                # Most hooks ask for the same tensor, the global step.
                if len(combined) == own_count or combined[-1] is not request.fetches:
                    combined.append(request.fetches)
                positions.append(len(combined) - 1)
            if request is not None and request.feed_dict:
                hook_feeds = _joined_feeds(hook_feeds, request.feed_dict, "Same tensor is fed by two hooks.")
            if request is not None and request.options is not None:
                options = _joined_options([request.options] if options is None else [options, request.options])
        if hook_feeds:
            feed_dict = _joined_feeds(feed_dict, hook_feeds, "Same tensor is fed by a SessionRunHook and user.")
        if options is not None and run_metadata is None:
            run_metadata = protos.RunMetadata()
        results = session.run(combined, feed_dict, options, run_metadata)
        options = self._no_options if options is None else options
        run_metadata = self._no_metadata if run_metadata is None else run_metadata
        nothing = SessionRunValues(None, options, run_metadata)
        for hook, position in zip(self._hooks, positions):
            hook.after_run(
                context, nothing if position is None else SessionRunValues(results[position], options, run_metadata)
            )
        self.stop_requested |= context.stop_requested
        return results[:own_count] if is_list else results[0]
