"""`Supervisor`: the older way to a training loop, in which threads save the checkpoints and summaries."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from minigraph.api import logging
from minigraph.api.train.coordinator import Coordinator, LooperThread
from minigraph.api.train.saver import Saver
from minigraph.api.train.saving_hooks import describe_graph, report_speed
from minigraph.api.train.scaffold import Scaffold, merge_all_summaries
from minigraph.api.train.session_manager import SessionManager
from minigraph.api.train.steps import get_global_step
from minigraph.formats import protos
from minigraph.formats.files import Path
from minigraph.framework import Graph, GraphKeys, errors, get_default_graph
from minigraph.ops import state
from minigraph.runtime import Session


class Supervisor:
    """Makes sessions that resume from `logdir`, and finalizes the graph.

    A part left at `USE_DEFAULT` comes from its collection, or is made. None does without it.
    """

    USE_DEFAULT = 0

    def __init__(
        self,
        graph: Graph | None = None,
        ready_op: Any = USE_DEFAULT,
        ready_for_local_init_op: Any = USE_DEFAULT,
        is_chief: bool = True,
        init_op: Any = USE_DEFAULT,
        init_feed_dict: Any = None,
        local_init_op: Any = USE_DEFAULT,
        logdir: Path | None = None,
        summary_op: Any = USE_DEFAULT,
        saver: Any = USE_DEFAULT,
        global_step: Any = USE_DEFAULT,
        save_summaries_secs: float | None = 120,
        save_model_secs: float | None = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: SessionManager | None = None,
        summary_writer: Any = USE_DEFAULT,
        init_fn: Callable[[Session], Any] | None = None,
        local_init_run_options: Any = None,
    ) -> None:
        self._graph = graph or get_default_graph()
        with self._graph.as_default():
            self.ready_op = self._part(ready_op, GraphKeys.READY_OP, state.report_uninitialized_variables)
            self.ready_for_local_init_op = self._part(ready_for_local_init_op, GraphKeys.READY_FOR_LOCAL_INIT_OP, None)
            self.init_op = self._part(init_op, GraphKeys.INIT_OP, state.global_variables_initializer)
            local_init_op = self._part(local_init_op, GraphKeys.LOCAL_INIT_OP, Scaffold.default_local_init_op)
            self.saver = self._part(saver, GraphKeys.SAVERS, Saver if state.global_variables() else None)
            self.summary_op = self._part(summary_op, GraphKeys.SUMMARY_OP, merge_all_summaries)
            self.global_step = self._part(global_step, GraphKeys.GLOBAL_STEP, _global_step_by_name, keep=False)
        self.is_chief, self.init_feed_dict, self.coord = is_chief, init_feed_dict, Coordinator()
        self._init_fn, self._stop_grace_secs = init_fn, stop_grace_secs
        self._logdir = os.fsdecode(logdir) if logdir and is_chief else None
        self.save_summaries_secs = save_summaries_secs if is_chief else None
        self.save_model_secs = save_model_secs if is_chief else None
        self.save_path = self._logdir and os.path.join(self._logdir, checkpoint_basename)
        self.summary_writer: Any = summary_writer if is_chief and not _is_default(summary_writer) else None
        if self._logdir and _is_default(summary_writer):
            from minigraph.api.summary import FileWriter

            self.summary_writer = FileWriter(self._logdir)
        self.session_manager = session_manager or SessionManager(
            local_init_op,
            self.ready_op,
            self.ready_for_local_init_op,
            self._graph,
            recovery_wait_secs,
            local_init_run_options,
        )
        self._graph.finalize()

    def _part(self, given: Any, key: str, make: Callable[[], Any] | None, keep: bool = True) -> Any:
        if not _is_default(given):
            return given
        if found := self._graph.get_collection(key):
            return found[0]
        made = make() if make else None
        if made is not None and keep:
            self._graph.add_to_collection(key, made)
        return made

    def prepare_or_wait_for_session(
        self,
        master: str = "",
        config: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> Session:
        """A session that is restored or initialized. By default, the threads and the queue runners start too."""
        self.coord.clear_stop()
        if self.summary_writer:
            self.summary_writer.reopen()
        if self.is_chief:
            session = self.session_manager.prepare_session(
                master,
                self.init_op,
                self.saver,
                self._logdir,
                wait_for_checkpoint=wait_for_checkpoint,
                max_wait_secs=max_wait_secs,
                config=config,
                init_feed_dict=self.init_feed_dict,
                init_fn=self._init_fn,
            )
            if self._logdir or self.summary_writer:
                describe_graph(self._graph, self.saver, self._logdir, self.summary_writer)
            if start_standard_services and self._logdir:
                self.start_standard_services(session)
        else:
            session = self.session_manager.wait_for_session(master, config, max_wait_secs)
        if start_standard_services:
            self.start_queue_runners(session)
        return session

    def _step(self, session: Session) -> int | None:
        return None if self.global_step is None else int(session.run(self.global_step))

    def start_standard_services(self, sess: Session) -> list[LooperThread] | None:
        """Starts and returns the threads that write summaries, the speed and checkpoints."""
        if not self.is_chief:
            raise RuntimeError("Only chief supervisor can start standard services, since only it writes files.")
        if not self._logdir:
            logging.warning("Standard services need a 'logdir' passed to the Supervisor.")
            return None
        threads = []
        if self.summary_writer and (step := self._step(sess)) is not None:
            self.summary_writer.add_session_log(protos.SessionLog(status="START"), step)
        if self.summary_writer and self.save_summaries_secs:
            if self.summary_op is not None:
                threads.append(self.loop(self.save_summaries_secs, self._write_summaries, [sess]))
            if self.global_step is not None:
                threads.append(self.loop(self.save_summaries_secs, self._speed_reporter(sess)))
        if self.saver and self.save_model_secs:
            threads.append(self.loop(self.save_model_secs, self._save, [sess]))
        return threads

    def _write_summaries(self, session: Session) -> None:
        summary, step = session.run([self.summary_op, [] if self.global_step is None else [self.global_step]])
        self.summary_writer.add_summary(summary, *step)

    def _speed_reporter(self, session: Session) -> Callable[[], None]:
        last = self._step(session) or 0, time.perf_counter()

        def report() -> None:
            nonlocal last
            (last_step, last_time), last = last, (self._step(session) or 0, time.perf_counter())
            report_speed(self.summary_writer, self.global_step, (last[0] - last_step) / (last[1] - last_time), last[0])

        return report

    def _save(self, session: Session) -> None:
        logging.info("Saving checkpoint to path %s", self.save_path)
        step = self._step(session)
        self.saver.save(session, self.save_path, global_step=step)
        if self.summary_writer and step is not None:
            log = protos.SessionLog(status="CHECKPOINT", checkpoint_path=self.save_path)
            self.summary_writer.add_session_log(log, step)

    def start_queue_runners(self, sess: Session, queue_runners: Sequence[Any] | None = None) -> list[threading.Thread]:
        """Starts these runners, by default those of the graph, and returns their threads."""
        runners = self._graph.get_collection(GraphKeys.QUEUE_RUNNERS) if queue_runners is None else queue_runners
        return [thread for each in runners for thread in each.create_threads(sess, self.coord, daemon=True, start=True)]

    def loop(
        self,
        timer_interval_secs: float | None,
        target: Callable[..., Any],
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> LooperThread:
        """Starts a `LooperThread` that stops with this supervisor."""
        return LooperThread.loop(self.coord, timer_interval_secs, target, args, kwargs)

    def stop(
        self,
        threads: Sequence[threading.Thread] | None = None,
        close_summary_writer: bool = True,
        ignore_live_threads: bool = False,
    ) -> None:
        """Stops the threads, and raises the exception that one of them reported. The session stays open."""
        self.coord.request_stop()
        try:
            self.coord.join(threads, self._stop_grace_secs, ignore_live_threads)
        finally:
            if close_summary_writer and self.summary_writer:
                self.summary_writer.add_session_log(protos.SessionLog(status="STOP"))
                self.summary_writer.close()

    def request_stop(self, ex: Any = None) -> None:
        """See `Coordinator.request_stop`."""
        self.coord.request_stop(ex)

    def should_stop(self) -> bool:
        """See `Coordinator.should_stop`."""
        return self.coord.should_stop()

    def stop_on_exception(self) -> AbstractContextManager[None]:
        """See `Coordinator.stop_on_exception`."""
        return self.coord.stop_on_exception()

    def wait_for_stop(self) -> None:
        """See `Coordinator.wait_for_stop`."""
        self.coord.wait_for_stop()

    def summary_computed(self, sess: Session, summary: Any, global_step: int | None = None) -> None:
        """Writes a summary that the caller has run, by default for the current global step."""
        if not self.summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer.")
        self.summary_writer.add_summary(summary, self._step(sess) if global_step is None else global_step)

    @contextlib.contextmanager
    def managed_session(
        self,
        master: str = "",
        config: Any = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Session]:
        """A context with a prepared session. Leaving stops the threads, and swallows an `OutOfRangeError`."""
        with contextlib.ExitStack() as cleanup:
            sessions = cleanup.enter_context(contextlib.ExitStack())
            cleanup.callback(self.stop, close_summary_writer=close_summary_writer)
            session = self.prepare_or_wait_for_session(master, config, start_standard_services=start_standard_services)
            sessions.callback(session.close)
            try:
                yield session
            except Exception as exception:
                self.request_stop(exception)

    PrepareSession, StartQueueRunners = prepare_or_wait_for_session, start_queue_runners
    StartStandardServices, SummaryComputed, Loop = start_standard_services, summary_computed, loop
    Stop, RequestStop, ShouldStop = stop, request_stop, should_stop
    StopOnException, WaitForStop = stop_on_exception, wait_for_stop


def _is_default(given: Any) -> bool:
    return isinstance(given, int) and given == Supervisor.USE_DEFAULT


def _global_step_by_name() -> Any:
    with contextlib.suppress(TypeError):  # Something else may have that name.
        return get_global_step()
    return None


def basic_train_loop(
    supervisor: Supervisor,
    train_step_fn: Callable[..., Any],
    args: Sequence[Any] | None = None,
    kwargs: Mapping[str, Any] | None = None,
    master: str = "",
) -> None:
    """Calls `train_step_fn(session, *args, **kwargs)` until the supervisor stops. An `AbortedError` starts it anew."""
    while True:
        with contextlib.suppress(errors.AbortedError):
            with supervisor.managed_session(master) as session:
                while not supervisor.should_stop():
                    train_step_fn(session, *args or (), **kwargs or {})
            return
