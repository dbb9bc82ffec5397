"""The step that a `CallableOptions` message describes, in which one tensor may feed another."""

from __future__ import annotations

import copy
from typing import Any

from minigraph.framework import errors


def run_connected(session: Any, fetches: Any, feeds: dict[Any, Any], sources: dict[Any, Any]) -> Any:
    """As `session.run`, where each key of `sources` takes the value of another tensor."""
    # In a partial run, what both the sources and the fetches need, such as a batch, is computed once.
    distinct = [*dict.fromkeys(sources.values())]
    handle = session.partial_run_setup([distinct, fetches], [*feeds, *sources])
    found = dict(zip(distinct, session.partial_run(handle, distinct, feeds)))
    return session.partial_run(handle, fetches, {key: found[source] for key, source in sources.items()})


class DescribedCall:
    """Takes a value for each feed, and gives the list of the fetches' values."""

    def __init__(self, session: Any, options: Any) -> None:
        find = session.graph.as_graph_element
        self._session = session
        self._feeds = [*map(find, options.feed)]
        self._fetches = [*map(find, [*options.fetch, *options.target])]
        self._result_count = len(options.fetch)
        self._sources = {find(each.to_tensor): find(each.from_tensor) for each in options.tensor_connection}
        self._options = copy.copy(options.run_options) if options.HasField("run_options") else None

    def __call__(self, *values: Any, run_metadata: Any = None) -> list[Any]:
        if len(values) != len(self._feeds):
            message = f"Expected {len(self._feeds)} feed tensors, but got {len(values)}"
            raise errors.InvalidArgumentError(None, None, message)
        feeds = dict(zip(self._feeds, values))
        if not self._sources:
            results = self._session.run(self._fetches, feeds, self._options, run_metadata)
        elif self._options is None and run_metadata is None:
            results = run_connected(self._session, self._fetches, feeds, self._sources)
        else:
            raise errors.UnimplementedError(None, None, "A callable that connects tensors takes no run options.")
        return list(results[: self._result_count])
