"""The hooks that write checkpoints, summaries and profiles."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from minigraph.api import logging
from minigraph.api.timeline import Timeline
from minigraph.api.train.run_hooks import SessionRunArgs, SessionRunContext, SessionRunValues
from minigraph.api.train.scaffold import Scaffold
from minigraph.api.train.timers import SecondOrStepTimer, StepWatchingHook
from minigraph.formats import files, protos
from minigraph.framework import Graph, GraphKeys, job


def shared_writer(directory: files.Path) -> Any:
    from minigraph.api.summary import FileWriterCache

    return FileWriterCache.get(directory)


def describe_graph(graph: Graph, saver: Any, directory: str | None, writer: Any) -> None:
    """Writes `graph.pbtxt`, and gives TensorBoard the graph with its saver."""
    from minigraph.formats.graphs.message_files import write_message
    from minigraph.formats.graphs.meta_graph import export_meta_graph

    meta_graph = export_meta_graph(graph=graph, saver_def=saver.saver_def if saver else None)
    if directory:
        write_message(os.path.join(directory, "graph.pbtxt"), meta_graph.graph_def, as_text=True)
    if writer:
        writer.add_graph(meta_graph.graph_def)
        writer.add_meta_graph(meta_graph)


def report_speed(writer: Any, global_step: Any, steps_per_second: float, step: int) -> None:
    tag = f"{global_step.op.name}/sec"
    if writer:
        writer.add_summary(protos.Summary(value=[{"tag": tag, "simple_value": steps_per_second}]), step)
    logging.info("%s: %g", tag, steps_per_second)


class CheckpointSaverListener:
    """Is told what a `CheckpointSaverHook` does."""

    def begin(self) -> None:
        """Called once, while ops can still be added to the graph."""

    def before_save(self, session: Any, global_step_value: int) -> None:
        """Called before each save."""

    def after_save(self, session: Any, global_step_value: int) -> bool | None:
        """Called after each save. A true result stops the loop."""
        return None

    def end(self, session: Any, global_step_value: int) -> None:
        """Called after the last save."""


class CheckpointSaverHook(StepWatchingHook):
    """Saves a checkpoint at the start, every `save_secs` seconds or `save_steps` steps, and at the end."""

    def __init__(
        self,
        checkpoint_dir: files.Path,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Scaffold | None = None,
        listeners: Iterable[CheckpointSaverListener] | None = None,
    ) -> None:
        if saver is not None and scaffold is not None:
            raise ValueError("You cannot provide both saver and scaffold.")
        self._checkpoint_dir = os.fsdecode(checkpoint_dir)
        self._save_path = os.path.join(self._checkpoint_dir, checkpoint_basename)
        self._saver, self._scaffold, self._listeners = saver, scaffold, list(listeners or ())
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._is_timed, self._follows_first_rank = save_secs is not None, False

    def begin(self) -> None:
        super().begin()
        self._summary_writer = shared_writer(self._checkpoint_dir)
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        describe_graph(session.graph, self._saver_for(session), self._checkpoint_dir, self._summary_writer)
        self._save(session, self._read_step(session))
        self._follows_first_rank = self._is_timed and job.is_launched() and self._saves_with_other_ranks(session)

    def _saves_with_other_ranks(self, session: Any) -> bool:
        names = getattr(self._saver_for(session), "saver_def", None)
        return bool(names and session.explain(names.save_tensor_name, {names.filename_tensor_name: ""}).needs_all_ranks)

    def _is_due(self, step: int) -> bool:
        """The ranks' clocks differ, so where they must save together, the first one's decides."""
        is_due = self._timer.should_trigger_for_step(step)
        return job.join().first_answer("deciding whether to save", is_due) if self._follows_first_rank else is_due

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._is_due(int(run_values.results) + 1):
            step = self._read_step(run_context.session)
            if self._is_due(step) and self._save(run_context.session, step):
                run_context.request_stop()

    def end(self, session: Any) -> None:
        step = self._read_step(session)
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _saver_for(self, session: Any) -> Any:
        if self._saver is not None or self._scaffold is not None:
            return self._saver if self._scaffold is None else self._scaffold.saver
        savers = session.graph.get_collection(GraphKeys.SAVERS)
        if len(savers) != 1:
            raise RuntimeError(f"The collection 'savers' has {len(savers)} items. Pass `saver` or `scaffold`.")
        return savers[0]

    def _save(self, session: Any, step: int) -> bool:
        """Whether a listener asks to stop."""
        self._timer.update_last_triggered_step(step)
        for listener in self._listeners:
            listener.before_save(session, step)
        logging.info("Saving checkpoints for %d into %s.", step, self._save_path)
        self._saver_for(session).save(session, self._save_path, global_step=step)
        log = protos.SessionLog(status="CHECKPOINT", checkpoint_path=self._save_path)
        self._summary_writer.add_session_log(log, step)
        answers = [listener.after_save(session, step) for listener in self._listeners]
        return any(answers)


class StepCounterHook(StepWatchingHook):
    """Logs the steps per second, and writes them as the summary `global_step/sec`."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: files.Path | None = None,
        summary_writer: Any = None,
    ) -> None:
        if (every_n_steps is None) == (every_n_secs is None):
            raise ValueError("exactly one of every_n_steps and every_n_secs should be provided.")
        self._timer = SecondOrStepTimer(every_n_secs, every_n_steps)
        self._output_dir, self._summary_writer = output_dir, summary_writer

    def begin(self) -> None:
        super().begin()
        if self._summary_writer is None and self._output_dir:
            self._summary_writer = shared_writer(self._output_dir)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer.should_trigger_for_step(int(run_values.results) + 1):
            step = self._read_step(run_context.session)
            if self._timer.should_trigger_for_step(step):
                seconds, steps = self._timer.update_last_triggered_step(step)
                if seconds and steps:
                    report_speed(self._summary_writer, self._global_step, steps / seconds, step)


class SummarySaverHook(StepWatchingHook):
    """Adds `summary_op`, which may be a list, or that of `scaffold` to some steps, and writes what it gives."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: files.Path | None = None,
        summary_writer: Any = None,
        scaffold: Scaffold | None = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Exactly one of scaffold or summary_op must be provided.")
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._output_dir, self._summary_writer = output_dir, summary_writer
        self._scaffold, self._summary_op = scaffold, summary_op

    def begin(self) -> None:
        super().begin()
        if self._summary_writer is None and self._output_dir:
            self._summary_writer = shared_writer(self._output_dir)
        self._next_step: int | None = None
        self._is_due = False

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        self._is_due = self._next_step is None or self._timer.should_trigger_for_step(self._next_step)
        if not self._is_due:
            return self._step_request
        given = self._summary_op if self._scaffold is None else self._scaffold.summary_op
        summaries = [] if given is None or not self._summary_writer else given if isinstance(given, list) else [given]
        return SessionRunArgs([self._step_before, *summaries])

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if not self._is_due:
            self._next_step = int(run_values.results) + 2
            return
        step = self._read_step(run_context.session)
        if self._next_step is None and self._summary_writer:
            self._summary_writer.add_session_log(protos.SessionLog(status="START"), step)
        for summary in run_values.results[1:]:
            self._summary_writer.add_summary(summary, step)
        self._timer.update_last_triggered_step(step)
        self._next_step = step + 1

    def end(self, session: Any = None) -> None:
        if self._summary_writer:
            self._summary_writer.flush()


class ProfilerHook(StepWatchingHook):
    """Traces a step now and then, and writes its `timeline-STEP.json`, and its `RunMetadata` for TensorBoard."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: files.Path = "",
        show_dataflow: bool = True,
        show_memory: bool = False,
    ) -> None:
        self._timer, self._output_dir = SecondOrStepTimer(save_secs, save_steps), os.fsdecode(output_dir)
        self._shown = show_dataflow, show_memory

    def begin(self) -> None:
        super().begin()
        self._summary_writer = shared_writer(self._output_dir)
        self._next_step: int | None = None

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        self._is_due = self._next_step is not None and self._timer.should_trigger_for_step(self._next_step)
        options = protos.RunOptions(trace_level="FULL_TRACE") if self._is_due else None
        return SessionRunArgs(self._step_before, options=options)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = int(run_values.results) + 1
        if self._next_step is None:  # The first step only starts the period.
            self._timer.update_last_triggered_step(step - 1)
        if self._is_due:
            step = self._read_step(run_context.session)
            self._timer.update_last_triggered_step(step)
            trace = Timeline(run_values.run_metadata.step_stats).generate_chrome_trace_format(*self._shown)
            files.write_atomically(os.path.join(self._output_dir, f"timeline-{step}.json"), trace.encode())
            self._summary_writer.add_run_metadata(run_values.run_metadata, f"step_{step}")
        self._next_step = step + 1
