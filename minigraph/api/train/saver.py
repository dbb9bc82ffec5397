"""`Saver`: checkpoints whose keys are the names of variables."""

from __future__ import annotations

import contextlib
import dataclasses
import glob
import numbers
import os
import shutil
import time
from collections.abc import Iterable, Sequence
from typing import Any

from minigraph.api.train import saver_graph
from minigraph.api.train.restore_step import RestoreStep, restore_eagerly
from minigraph.api.train.saveables import SaveableObject, saveables_of
from minigraph.formats import checkpoint, files, protos
from minigraph.formats.checkpoint import naming
from minigraph.formats.files import Path
from minigraph.framework import (
    Graph,
    GraphKeys,
    Tensor,
    constant,
    errors,
    get_collection,
    get_default_graph,
    modes,
    name_scope,
)
from minigraph.ops.state.options import with_scope, without_scope

_V2 = 2
_OP_NAMES = ("filename_tensor_name", "save_tensor_name", "restore_op_name")


@dataclasses.dataclass
class _GraphVersion:
    """Equal for as long as a graph would be exported in the same way. It costs far less than the export."""

    facts: list[Any]
    held: list[Any] = dataclasses.field(compare=False)
    """The objects whose ids are among the facts. A dead one's id could pass to its replacement."""

    @staticmethod
    def of(graph: Graph) -> _GraphVersion:
        ops, collections = graph.get_operations(), {key: graph.get_collection(key) for key in graph.collections}
        groups = [[graph], *collections.values(), *([op.attrs, *op.inputs, *op.control_inputs] for op in ops)]
        settings = [(op.device, op.colocated_with, [output.shape.sizes for output in op.outputs]) for op in ops]
        return _GraphVersion([list(collections), settings, [[*map(id, group)] for group in groups]], groups)


class Saver:
    """Saves and restores `var_list`: a list of variables or a dictionary of them by key, by default all global ones.

    It keeps the last `max_to_keep` checkpoints that it wrote, and one more for every `keep_checkpoint_every_n_hours`.
    `restore_sequentially` has no effect. When ops run eagerly, `var_list` is required, and the session is None.
    """

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: Any = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = _V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: Path | None = None,
    ) -> None:
        if defer_build and var_list:
            raise ValueError("If `var_list` is provided then build cannot be deferred. Drop one of the two arguments.")
        if builder is not None:
            raise NotImplementedError(
                "A Saver builds its own ops, so `builder` must be None. Pass `saver_def` instead."
            )
        if write_version not in (1, _V2):
            raise ValueError(f"write_version must be SaverDef.V1 or SaverDef.V2, not {write_version!r}.")
        self._is_eager = modes.executing_eagerly()
        if self._is_eager and var_list is None:
            raise RuntimeError("When eager execution is enabled, `var_list` must list the variables to save.")
        self.saver_def = saver_def
        self._var_list, self._name, self._filename = var_list, name, filename
        self._reshape, self._sharded, self._allow_empty = reshape, sharded, allow_empty
        self._max_to_keep, self._keep_checkpoint_every_n_hours = max_to_keep, keep_checkpoint_every_n_hours
        self._write_version, self._pad_step_number = write_version, pad_step_number
        self._save_relative_paths = save_relative_paths
        self._is_built = self._is_empty = False
        self._last_checkpoints: list[tuple[str, float]] = []
        self._restore_step: RestoreStep | None = None
        self._meta_graph: tuple[Any, bytes] = None, b""
        if not defer_build:
            self.build()

    def build(self) -> None:
        """Adds the ops of a saver made with `defer_build` to the graph."""
        if self._is_built:
            return
        if self.saver_def is None:
            self._add_ops()
        else:
            self._adopt_ops()
        self._is_built = True
        if not self._is_empty:
            self._next_checkpoint_time = time.time() + self.saver_def.keep_checkpoint_every_n_hours * 3600

    def _add_ops(self) -> None:
        if self._var_list is None:
            self._var_list = get_collection(GraphKeys.GLOBAL_VARIABLES) + get_collection(GraphKeys.SAVEABLE_OBJECTS)
        saveables = saveables_of(self._var_list)
        if not saveables:
            if not self._allow_empty:
                raise ValueError("No variables to save")
            self._is_empty = True
            return
        names = []
        if not self._is_eager:
            add_restore = saver_graph.add_sharded_restore if self._sharded else saver_graph.add_restore
            with name_scope(self._name, "save", [each.op for each in saveables]):
                filename = saver_graph.filename_tensor(os.fsdecode(self._filename or "model"))
                saved = self._add_save(filename, saveables)
                names = [filename.name, saved.name, add_restore(filename, saveables, self._reshape).name]
        self.saver_def = protos.SaverDef(
            **dict(zip(_OP_NAMES, names)),
            max_to_keep=self._max_to_keep,
            sharded=bool(self._sharded),
            keep_checkpoint_every_n_hours=self._keep_checkpoint_every_n_hours,
            version=self._write_version,
        )

    def _add_save(self, filename: Tensor, saveables: Sequence[SaveableObject]) -> Tensor:
        add_save = saver_graph.add_sharded_save if self._sharded else saver_graph.add_save
        return add_save(filename, saveables, self._write_version != _V2)

    def _adopt_ops(self) -> None:
        if not isinstance(self.saver_def, protos.SaverDef):
            raise ValueError(f"saver_def must be a SaverDef, not {self.saver_def!r}")
        for field in _OP_NAMES:
            if self._name:
                setattr(self.saver_def, field, with_scope(getattr(self.saver_def, field), self._name))
            if not getattr(self.saver_def, field):
                raise ValueError(f"saver_def must specify the {field}: {self.saver_def}")
        self._write_version = self.saver_def.version
        # The ops may be in another graph, or be imported later.
        with contextlib.suppress(KeyError):
            self._restore_step_in(get_default_graph())

    def as_saver_def(self) -> Any:
        """The `SaverDef` that names this saver's ops."""
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The `SaverDef`, or None if the ops are outside `export_scope`."""
        if export_scope is None:
            return self.saver_def
        if not all(getattr(self.saver_def, field).startswith(export_scope) for field in _OP_NAMES):
            return None
        exported = protos.SaverDef.FromString(self.saver_def.SerializeToString())
        for field in _OP_NAMES:
            setattr(exported, field, without_scope(getattr(exported, field), export_scope))
        return exported

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        """The saver whose ops `saver_def` names."""
        return Saver(saver_def=saver_def, name=import_scope)

    @property
    def last_checkpoints(self) -> list[str]:
        """The prefixes that this saver has not deleted yet, oldest first."""
        return [path for path, _ in self._last_checkpoints]

    def set_last_checkpoints(self, last_checkpoints: Sequence[Path]) -> None:
        """Takes over these checkpoints. Their age is unknown, so none of them is ever deleted."""
        self.set_last_checkpoints_with_time([(path, float("inf")) for path in last_checkpoints])

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Sequence[tuple[Path, float]]) -> None:
        """Takes over these checkpoints, each with the time at which it was written, oldest first."""
        self._last_checkpoints = [(files.local_path(path), when) for path, when in last_checkpoints_with_time]

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[Path]) -> None:
        """Takes over those of these checkpoints that exist, as after a restart."""
        found = [(path, when) for path in checkpoint_paths for when in checkpoint.get_checkpoint_mtimes([path])]
        self.set_last_checkpoints_with_time(found)

    def save(
        self,
        sess: Any,
        save_path: Path,
        global_step: Any = None,
        latest_filename: Path | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Writes a checkpoint, and returns its prefix: `save_path`, with `-STEP` if `global_step` is given.

        The files are on the disk before the state file lists them, and old checkpoints go only after that.
        """
        self._check_usable(sess)
        state_name = os.fsdecode(latest_filename or "checkpoint")
        if os.path.dirname(state_name):
            raise ValueError("'latest_filename' must not contain path components")
        prefix = files.local_path(save_path) + self._step_suffix(sess, global_step)
        directory, base_name = os.path.split(prefix)
        if base_name == state_name and not self._sharded:
            raise ValueError(f"'latest_filename' collides with 'save_path': '{state_name}' and '{prefix}'")
        # A graph that cannot be exported is found out before anything is written.
        meta_graph = None
        if write_meta_graph and not self._is_eager:
            meta_graph = self._serialized_graph(sess.graph, strip_default_attrs, save_debug_info)
        written = None if self._is_empty else self._write(sess, prefix)
        if meta_graph is not None:
            with files.accessing(prefix):
                os.makedirs(directory or os.curdir, exist_ok=True)
            files.write_atomically(naming.meta_graph_path(prefix, meta_graph_suffix), meta_graph)
        if written is not None and write_state:
            self._publish(directory, written, state_name, meta_graph_suffix)
        return written

    def _check_usable(self, sess: Any) -> None:
        if not self._is_built:
            raise RuntimeError("`build()` should be called before save or restore if defer_build==True")
        if not self._is_eager and not (hasattr(sess, "run") and hasattr(sess, "graph")):
            raise TypeError(f"'sess' must be a Session; {sess!r}")

    def _step_suffix(self, sess: Any, global_step: Any) -> str:
        if global_step is None:
            return ""
        step = int(global_step if self._is_eager or isinstance(global_step, numbers.Real) else sess.run(global_step))
        return f"-{step:08d}" if self._pad_step_number else f"-{step}"

    def _write(self, sess: Any, prefix: str) -> str:
        try:
            if self._is_eager:
                saved: Any = self._add_save(constant(os.fsencode(prefix)), saveables_of(self._var_list))
                return os.fsdecode(saved.numpy())
            feeds = {self.saver_def.filename_tensor_name: os.fsencode(prefix)}
            return os.fsdecode(sess.run(self.saver_def.save_tensor_name, feeds))
        except errors.OpError as error:
            if self.saver_def.sharded:
                for staging in glob.glob(f"{glob.escape(prefix)}_temp_{'[0-9a-f]' * 32}"):
                    shutil.rmtree(staging, ignore_errors=True)
            is_about_path = isinstance(error, errors.NotFoundError | errors.FailedPreconditionError)
            if is_about_path and prefix in error.message and not os.path.isdir(os.path.dirname(prefix) or os.curdir):
                raise ValueError(f"Parent directory of {prefix} doesn't exist, can't save.") from error
            raise

    def _publish(self, directory: str, prefix: str, state_name: str, meta_graph_suffix: str) -> None:
        kept, expired = self._last_checkpoints, []
        if most := self.saver_def.max_to_keep:
            # Another spelling of the new prefix must not expire, and take the new files with it.
            kept = [each for each in kept if not naming.is_same_prefix(each[0], prefix)] + [(prefix, time.time())]
            if len(kept) > most:
                expired, kept = kept[:1], kept[1:]
        state = checkpoint.generate_checkpoint_state_proto(directory, prefix, [path for path, _ in kept])
        checkpoint.write_checkpoint_state(directory, state, state_name, save_relative_paths=self._save_relative_paths)
        self._last_checkpoints = kept
        for path, when in expired:
            if path == prefix:
                continue
            if when > self._next_checkpoint_time:
                self._next_checkpoint_time += self.saver_def.keep_checkpoint_every_n_hours * 3600
                continue
            checkpoint.remove_expired(path, self.saver_def.version, meta_graph_suffix)

    def _serialized_graph(self, graph: Graph, strip_default_attrs: bool, save_debug_info: bool) -> bytes:
        version = _GraphVersion.of(graph), str(self.saver_def), strip_default_attrs
        if version != self._meta_graph[0]:
            with graph.as_default():
                meta = self.export_meta_graph(strip_default_attrs=strip_default_attrs, save_debug_info=save_debug_info)
            self._meta_graph = version, meta.SerializeToString()
        return self._meta_graph[1]

    def export_meta_graph(
        self,
        filename: Path | None = None,
        collection_list: Sequence[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        """Returns the default graph and this saver as a `MetaGraphDef`, and writes it to `filename` if given."""
        from minigraph.formats.graphs.meta_graph import export_meta_graph

        return export_meta_graph(
            filename=filename,
            saver_def=self.saver_def,
            collection_list=collection_list,
            as_text=as_text,
            export_scope=export_scope,
            clear_devices=clear_devices,
            clear_extraneous_savers=clear_extraneous_savers,
            strip_default_attrs=strip_default_attrs,
            save_debug_info=save_debug_info,
        )

    def restore(self, sess: Any, save_path: Path | None) -> None:
        """Sets the variables, which need no initializing, from a checkpoint. If this fails, none has changed."""
        self._check_usable(sess)
        if self._is_empty:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        prefix = files.local_path(save_path)
        if not checkpoint.checkpoint_exists(prefix):
            raise ValueError(
                f"The passed save_path is not a valid checkpoint: {prefix}.{checkpoint.prefix_hint(prefix)}"
            )
        reader = checkpoint.open_again(prefix)
        if self._is_eager:
            restore_eagerly(reader, saveables_of(self._var_list), self._reshape)
        else:
            self._restore_step_in(sess.graph).run(sess, reader)

    def _restore_step_in(self, graph: Graph) -> RestoreStep:
        if self._restore_step is None or self._restore_step.filename.graph is not graph:
            filename = graph.get_tensor_by_name(self.saver_def.filename_tensor_name)
            target: Any = graph.as_graph_element(self.saver_def.restore_op_name)
            self._restore_step = RestoreStep(filename, [getattr(target, "op", target)])
        return self._restore_step
