"""`FileWriter`: writes summaries and graphs to event files."""

from __future__ import annotations

import os
import threading
import time
import warnings
from typing import Any, ClassVar, Self

from minigraph.formats import protos
from minigraph.formats.events import EventFile
from minigraph.formats.files import Path
from minigraph.framework import Graph, get_default_graph


class FileWriter:
    """Starts an event file in `logdir`, which it makes if need be, and adds `graph` to it.

    Every event is written at once, so `max_queue` and `flush_secs` have no effect.
    """

    def __init__(
        self,
        logdir: Path,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        if session is not None:
            raise NotImplementedError("A FileWriter cannot share its file with a session's ops. Leave `session` out.")
        self._logdir, self._suffix = os.fsdecode(logdir), filename_suffix or ""
        self._file: EventFile | None = EventFile(self._logdir, self._suffix)
        self._described_tags: set[str] = set()
        self._run_tags: set[str] = set()
        if graph is not None or graph_def is not None:
            from minigraph.formats.graphs.meta_graph import export_meta_graph

            described = _graph_def(graph, graph_def)
            self.add_graph(described)
            self.add_meta_graph(
                export_meta_graph(graph_def=described, graph=graph if isinstance(graph, Graph) else None)
            )

    def get_logdir(self) -> str:
        """The directory of the event file."""
        return self._logdir

    def add_event(self, event: Any) -> None:
        """Writes an `Event` as it is."""
        if (file := self._file) is None:
            warnings.warn("Attempting to use a closed FileWriter, which writes nothing until reopen().", stacklevel=2)
        else:
            file.write(event)

    def _stamp(self, global_step: Any, **content: Any) -> Any:
        return protos.Event(wall_time=time.time(), step=None if global_step is None else int(global_step), **content)

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Writes a `Summary`, or the bytes that a summary op gave."""
        if isinstance(summary, bytes):
            summary = protos.Summary.FromString(summary)
        if not isinstance(summary, protos.Summary):
            raise TypeError(f"summary must be a Summary, or the value that running a summary op gives, not {summary!r}")
        event = self._stamp(global_step, summary=summary)
        # TensorBoard keeps the first metadata of a tag, so the later ones would only take up space.
        for value in event.summary.value:
            if value.tag in self._described_tags:
                value.ClearField("metadata")
            elif value.HasField("metadata"):
                self._described_tags.add(value.tag)
        self.add_event(event)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        """Writes a `SessionLog`. After `START`, TensorBoard drops earlier events of this step and later ones."""
        self.add_event(self._stamp(global_step, session_log=session_log))

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        """Writes a `Graph` or a `GraphDef`."""
        self.add_event(self._stamp(global_step, graph_def=_graph_def(graph, graph_def).SerializeToString()))

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        """Writes a `MetaGraphDef`."""
        if not isinstance(meta_graph_def, protos.MetaGraphDef):
            raise TypeError(f"meta_graph_def must be type MetaGraphDef, saw type: {type(meta_graph_def)}")
        self.add_event(self._stamp(global_step, meta_graph_def=meta_graph_def.SerializeToString()))

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        """Writes a `RunMetadata` under a tag that this writer has not used for one yet."""
        if tag in self._run_tags:
            raise ValueError(f"The provided tag was already used for this event type: {tag!r}")
        self._run_tags.add(tag)
        tagged = {"tag": tag, "run_metadata": run_metadata.SerializeToString()}
        self.add_event(self._stamp(global_step, tagged_run_metadata=tagged))

    def flush(self) -> None:
        """Has nothing to do, since no event is ever held back."""

    def close(self) -> None:
        """Closes the event file."""
        file, self._file = self._file, None
        if file:
            file.close()

    def reopen(self) -> None:
        """After `close`, goes on in a new file."""
        if self._file is None:
            self._file = EventFile(self._logdir, self._suffix)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _graph_def(graph: Any, graph_def: Any) -> Any:
    if graph is not None and graph_def is not None:
        raise ValueError("Please pass only graph, or graph_def (deprecated), but not both.")
    given = graph_def if graph is None else graph
    if isinstance(given, Graph):
        return given.as_graph_def(add_shapes=True)
    if not isinstance(given, protos.GraphDef):
        raise TypeError(f"The passed graph must be an instance of `Graph` or `GraphDef`, not {type(given).__name__}.")
    return given


class FileWriterCache:
    """One `FileWriter` for each directory, which hooks share."""

    _cache: ClassVar[dict[str, FileWriter]] = {}
    _lock = threading.RLock()

    @classmethod
    def get(cls, logdir: Path) -> FileWriter:
        """The writer of `logdir`. A new one starts with the default graph."""
        logdir = os.fsdecode(logdir)
        with cls._lock:
            if logdir not in cls._cache:
                cls._cache[logdir] = FileWriter(logdir, get_default_graph())
            return cls._cache[logdir]

    @classmethod
    def clear(cls) -> None:
        """Closes and forgets all the writers."""
        with cls._lock:
            while cls._cache:
                cls._cache.popitem()[1].close()
