"""`contrib.summary`: summaries that write themselves to the default writer, in a graph or eagerly.

In a graph, run `all_summary_ops()` with the step. Nothing is written outside `always_record_summaries` and its kin.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from minigraph.api.summary import building
from minigraph.api.summary.writer import FileWriter
from minigraph.api.train.steps import get_or_create_global_step
from minigraph.formats import protos
from minigraph.formats.ops import summary_ops
from minigraph.framework import (
    Graph,
    add_to_collection,
    constant,
    executing_eagerly,
    executing_eagerly_outside_functions,
    get_collection,
    get_default_graph,
    get_default_session,
    is_tensor,
    name_scope,
)
from minigraph.ops import basic, control, debugging, maths

__all__ = [
    "SummaryWriter",
    "all_summary_ops",
    "always_record_summaries",
    "audio",
    "create_file_writer",
    "create_summary_file_writer",
    "eval_dir",
    "flush",
    "generic",
    "graph",
    "histogram",
    "image",
    "import_event",
    "initialize",
    "never_record_summaries",
    "record_summaries_every_n_global_steps",
    "scalar",
    "should_record_summaries",
    "summary_writer_initializer_op",
]

_SUMMARY_OPS, _WRITER_INITIALIZERS = "_SUMMARY_V2", "_SUMMARY_WRITER_V2"


class _Defaults(threading.local):
    writer: SummaryWriter | None = None
    should_record: Any = False


_defaults = _Defaults()


@contextmanager
def _setting(name: str, value: Any) -> Iterator[Any]:
    before = getattr(_defaults, name)
    setattr(_defaults, name, value)
    try:
        yield value
    finally:
        setattr(_defaults, name, before)


def _action(function: Callable[..., Any], *inputs: Any) -> Any:
    """An op that calls the function. Eagerly, it is called at once."""

    def call(*values: Any) -> bool:
        function(*(np.asarray(x, object).item() for x in values))
        return True

    return debugging.py_func(call, list(inputs), "bool")


class SummaryWriter:
    """An event file that ops write to. Without a directory, it drops everything. In a graph its methods give ops."""

    def __init__(self, logdir: Any = None, suffix: str = ".v2") -> None:
        self._logdir, self._suffix = logdir, suffix
        self._file: FileWriter | None = None
        self._lock = threading.Lock()

    def _opened(self) -> FileWriter:
        with self._lock:
            self._file = self._file or FileWriter(self._logdir, filename_suffix=self._suffix)
            return self._file

    def _close_file(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
            self._file = None

    def set_as_default(self) -> None:
        """Makes this the writer of the summaries that follow on this thread."""
        _defaults.writer = self

    def as_default(self) -> AbstractContextManager[SummaryWriter]:
        """Makes this the writer of the summaries inside."""
        return _setting("writer", self)

    def init(self) -> Any:
        """Starts the file."""
        return None if self._logdir is None else _action(self._opened)

    def flush(self) -> Any:
        """Has nothing to do, since no event is ever held back."""
        return None if executing_eagerly() else basic.no_op()

    def close(self) -> Any:
        """Closes the file. A later summary starts another."""
        return _action(self._close_file)


def create_file_writer(
    logdir: Any, max_queue: Any = None, flush_millis: Any = None, filename_suffix: Any = None, name: Any = None
) -> SummaryWriter:
    """A writer to a new event file. Events are written at once, so `max_queue` and `flush_millis` have no effect."""
    if is_tensor(logdir) or is_tensor(filename_suffix):
        raise TypeError("logdir and filename_suffix must be strings, not tensors.")
    writer = SummaryWriter(logdir, ".v2" if filename_suffix is None else filename_suffix)
    with name_scope(name, "create_file_writer"):
        if (start := writer.init()) is not None and not executing_eagerly_outside_functions():
            add_to_collection(_WRITER_INITIALIZERS, start)
    return writer


create_summary_file_writer = create_file_writer


def _default_writer() -> SummaryWriter | None:
    return _defaults.writer if _defaults.writer and _defaults.writer._logdir is not None else None


def flush(writer: SummaryWriter | None = None, name: str | None = None) -> Any:
    """Has nothing to do, since no event is ever held back."""
    return basic.no_op(name=name)


def summary_writer_initializer_op() -> list[Any]:
    """The ops that start the files of the default graph's writers."""
    if executing_eagerly():
        raise RuntimeError("summary_writer_initializer_op is only supported in graph mode.")
    return get_collection(_WRITER_INITIALIZERS)


def initialize(graph: Any = None, session: Any = None) -> None:
    """Starts the writers' files, and adds `graph` to that of the default writer. Eagerly, it does nothing."""
    if executing_eagerly():
        return
    if _defaults.writer is None:
        raise RuntimeError("No default tf.contrib.summary.SummaryWriter found")
    if (session := session or get_default_session()) is None:
        raise ValueError("session must be passed if no default session exists")
    session.run(summary_writer_initializer_op())
    if graph is not None and (writer := _default_writer()):
        writer._opened().add_graph(graph, 0)


def all_summary_ops() -> list[Any] | None:
    """The summaries of the default graph. Eagerly, None."""
    return None if executing_eagerly() else get_collection(_SUMMARY_OPS)


def eval_dir(model_dir: str, name: str | None = None) -> str:
    """Where an evaluation's summaries go by convention."""
    return os.path.join(model_dir, f"eval_{name}" if name else "eval")


def should_record_summaries() -> Any:
    """A boolean tensor that says whether summaries here are written."""
    condition = _defaults.should_record() if callable(_defaults.should_record) else _defaults.should_record
    return maths.logical_and(_default_writer() is not None, condition)


def always_record_summaries() -> AbstractContextManager[Any]:
    """The summaries inside are written whenever they run."""
    return _setting("should_record", True)


def never_record_summaries() -> AbstractContextManager[Any]:
    """The summaries inside are not written."""
    return _setting("should_record", False)


def record_summaries_every_n_global_steps(n: Any, global_step: Any = None) -> AbstractContextManager[Any]:
    """The summaries inside are computed and written only when the step is a multiple of `n`."""
    step = get_or_create_global_step() if global_step is None else global_step
    return _setting("should_record", lambda: maths.equal(step % n, 0))


def _record(name: str, tensor: Any, family: str | None, step: Any, encode: Callable[[str], Any]) -> Any:
    """Gives whether it wrote `encode(tag)`."""
    if (writer := _default_writer()) is None:
        return basic.no_op()
    scope = get_default_graph().get_name_scope()

    def write(tag: str, _: str) -> Any:
        number = get_or_create_global_step() if step is None else step
        return _action(lambda *event: writer._opened().add_summary(*event), encode(tag), number)

    def record() -> Any:
        # The tag must not show the scope of the `cond`.
        with name_scope(scope and f"{scope}/"):
            return building.summarize(name, family, tensor, [], write)

    if callable(_defaults.should_record):
        wrote = control.cond(_defaults.should_record(), record, lambda: constant(False))
    else:
        wrote = record() if _defaults.should_record else constant(False)
    if not executing_eagerly():
        add_to_collection(_SUMMARY_OPS, wrote)
    return wrote


def scalar(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    """Writes one number. `step` is by default the global step."""
    return _record(name, tensor, family, step, lambda tag: summary_ops.scalar_summary(tag, tensor))


def histogram(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    """Writes how the values are distributed."""
    return _record(name, tensor, family, step, lambda tag: summary_ops.histogram_summary(tag, tensor))


def image(
    name: str, tensor: Any, bad_color: Any = None, max_images: int = 3, family: str | None = None, step: Any = None
) -> Any:
    """Writes the first images of a batch. Pixels that are not finite get `bad_color`, by default red."""
    colour = {} if bad_color is None else {"bad_color": np.asarray(bad_color, np.uint8)}
    return _record(name, tensor, family, step, lambda tag: summary_ops.image_summary(tag, tensor, max_images, **colour))


def audio(
    name: str, tensor: Any, sample_rate: Any, max_outputs: int, family: str | None = None, step: Any = None
) -> Any:
    """Writes the first sounds of a batch."""
    given = tensor, sample_rate, max_outputs
    return _record(name, tensor, family, step, lambda tag: summary_ops.audio_summary(tag, *given))


def generic(name: str, tensor: Any, metadata: Any = None, family: str | None = None, step: Any = None) -> Any:
    """Writes a whole tensor, for the plugin that a `SummaryMetadata`, or its bytes, names."""
    content = metadata.SerializeToString() if hasattr(metadata, "SerializeToString") else metadata
    given = tensor, b"" if content is None else content
    return _record(name, tensor, family, step, lambda tag: summary_ops.tensor_summary(tag, *given))


def graph(param: Any, step: Any = None, name: str | None = None) -> Any:
    """Writes a `GraphDef`, given as its bytes, or eagerly also as it is or as a `Graph`."""
    if not is_tensor(param):
        if not executing_eagerly():
            raise TypeError(f"In a graph, summary.graph needs a string tensor, not {type(param).__name__}.")
        param = (param.as_graph_def(add_shapes=True) if isinstance(param, Graph) else param).SerializeToString()
    if (writer := _default_writer()) is None:
        return basic.no_op()
    with name_scope(name, "WriteGraphSummary"):
        number = get_or_create_global_step() if step is None else step
        return _action(lambda x, at: writer._opened().add_graph(protos.GraphDef.FromString(x), at), param, number)


def import_event(tensor: Any, name: str | None = None) -> Any:
    """Writes a serialized `Event` as it is."""
    if (writer := _default_writer()) is None:
        return basic.no_op()
    with name_scope(name, "ImportEvent"):
        return _action(lambda content: writer._opened().add_event(protos.Event.FromString(content)), tensor)
