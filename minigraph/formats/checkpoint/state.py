"""The `checkpoint` state file, which lists a directory's checkpoints, and the functions that find and remove them."""

import copy
import glob
import logging
import ntpath
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minigraph.formats import files, protos
from minigraph.formats.checkpoint import naming
from minigraph.formats.checkpoint.background import wait_for_saves
from minigraph.formats.encoding import MalformedError
from minigraph.formats.files import Path
from minigraph.framework import errors

_logger = logging.getLogger("minigraph")


def generate_checkpoint_state_proto(
    save_dir: Path,
    model_checkpoint_path: Path,
    all_model_checkpoint_paths: Sequence[Path] | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> Any:
    """Returns a `CheckpointState` whose list of paths ends with `model_checkpoint_path`.

    If `save_dir` is relative, relative paths are rewritten to start from it. As in TensorFlow, a list of paths that
    does not end with `model_checkpoint_path` has it appended in place.
    """
    directory, latest = files.local_path(save_dir), files.local_path(model_checkpoint_path)
    paths = [files.local_path(path) for path in all_model_checkpoint_paths or ()]
    if paths[-1:] != [latest]:
        paths.append(latest)
        if isinstance(all_model_checkpoint_paths, list):
            all_model_checkpoint_paths.append(model_checkpoint_path)
    if all_model_checkpoint_timestamps and len(all_model_checkpoint_timestamps) != len(paths):
        raise ValueError(
            "Checkpoint timestamps, if provided, must match checkpoint paths, "
            f"but got the paths {paths} and the timestamps {list(all_model_checkpoint_timestamps)}."
        )
    if not os.path.isabs(directory):
        paths = [path if os.path.isabs(path) else os.path.relpath(path, directory or os.curdir) for path in paths]
    return protos.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )


def update_checkpoint_state(
    save_dir: Path,
    model_checkpoint_path: Path,
    all_model_checkpoint_paths: Sequence[Path] | None = None,
    latest_filename: Path | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    """Atomically replaces the state file of `save_dir` by one that lists these checkpoints, oldest first."""
    state = generate_checkpoint_state_proto(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )
    write_checkpoint_state(save_dir, state, latest_filename)


def write_checkpoint_state(
    save_dir: Path, state: Any, latest_filename: Path | None = None, *, save_relative_paths: bool = False
) -> None:
    """Writes a result of `generate_checkpoint_state_proto`, optionally with its absolute paths made relative."""
    from google.protobuf import text_format

    directory, path = files.local_path(save_dir), _state_path(save_dir, latest_filename)
    if os.path.abspath(os.path.join(directory, state.model_checkpoint_path)) == os.path.abspath(path):
        raise RuntimeError(f"Save path {path!r} conflicts with the path of the checkpoint state. Use another one.")

    def recorded(entry: str) -> str:
        return os.path.relpath(entry, directory or os.curdir) if save_relative_paths and os.path.isabs(entry) else entry

    files.write_atomically(path, text_format.MessageToString(_map_paths(state, recorded), as_utf8=False).encode())


def get_checkpoint_state(checkpoint_dir: Path, latest_filename: Path | None = None) -> Any:
    """Returns the directory's `CheckpointState` with usable paths, or None if it has no readable state file.

    An absolute path that no longer exists is replaced by the checkpoint of the same name in `checkpoint_dir`, if there
    is one. Raises `ValueError` if the file names no latest checkpoint.
    """
    wait_for_saves()
    directory, path = files.local_path(checkpoint_dir), _state_path(checkpoint_dir, latest_filename)
    if not os.path.exists(path):
        return None
    from google.protobuf import text_format

    try:
        with files.open_regular(path) as file:
            state = text_format.Merge(file.read().decode("utf-8-sig"), protos.CheckpointState())
    except (OSError, ValueError, MalformedError, text_format.ParseError) as error:
        _logger.warning("Ignoring the checkpoint state in %s: %s", path, error)
        return None
    if not state.model_checkpoint_path:
        raise ValueError(f"Invalid checkpoint state loaded from {directory}: {path} has no model_checkpoint_path.")
    return _map_paths(state, lambda entry: _locate(directory, entry))


def latest_checkpoint(checkpoint_dir: Path, latest_filename: Path | None = None) -> str | None:
    """Returns the prefix of the directory's latest checkpoint, or None if there is none."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    if not _marker_files(state.model_checkpoint_path):
        _logger.error("The checkpoint state names %s, which has no files.", state.model_checkpoint_path)
        return None
    return str(state.model_checkpoint_path)


def checkpoint_exists(checkpoint_prefix: Path) -> bool:
    """Whether there is a V2 checkpoint with this prefix, or a file of this name, as a V1 checkpoint is.

    A prefix that is not there as written may have the wildcards `*` and `?` in its last component.
    """
    return bool(_matching_files(files.local_path(checkpoint_prefix)))


def get_checkpoint_mtimes(checkpoint_prefixes: Iterable[Path]) -> list[float]:
    """Returns the modification time, in seconds, of each of these checkpoints that exists."""
    times = []
    for prefix in map(files.local_path, checkpoint_prefixes):
        if paths := _matching_files(prefix):
            with files.accessing(paths[0]):
                times.append(os.path.getmtime(paths[0]))
    return times


def remove_checkpoint(
    checkpoint_prefix: Path, checkpoint_format_version: int = 2, meta_graph_suffix: str = "meta"
) -> None:
    """Removes the files of a checkpoint of that `SaverDef` version, and its meta graph.

    What a killed save left of that prefix goes too. Missing files are no error.
    """
    prefix = files.local_path(checkpoint_prefix)
    if checkpoint_format_version == protos.SaverDef.V2:
        # The index goes first, so that a checkpoint that exists is always whole.
        paths = [naming.index_path(prefix), *naming.existing_data_paths(prefix)]
    else:
        paths = naming.existing_v1_paths(prefix)
    for path in [*paths, naming.meta_graph_path(prefix, meta_graph_suffix), *files.abandoned_beside(prefix)]:
        with files.accessing(path):
            files.remove_if_present(path)


def remove_expired(prefix: str, version: int = 2, meta_graph_suffix: str = "meta") -> None:
    """Removes a checkpoint after a newer one was saved. That save has succeeded, so a failure is only logged."""
    try:
        remove_checkpoint(prefix, version, meta_graph_suffix)
    except errors.OpError as error:
        _logger.warning("Could not delete the old checkpoint %s: %s", prefix, error)


def _state_path(directory: Path, latest_filename: Path | None) -> str:
    return os.path.join(files.local_path(directory), os.fsdecode(latest_filename or "checkpoint"))


def _map_paths(state: Any, change: Callable[[str], str]) -> Any:
    changed = copy.deepcopy(state)
    changed.model_checkpoint_path = change(state.model_checkpoint_path)
    changed.all_model_checkpoint_paths[:] = [change(entry) for entry in state.all_model_checkpoint_paths]
    return changed


def _locate(directory: str, entry: str) -> str:
    path = os.path.join(directory, entry)
    # The state file may come from another operating system, and `ntpath` splits the paths of both kinds.
    if (entry.startswith("/") or ntpath.isabs(entry)) and not _marker_files(path):
        moved = os.path.join(directory, ntpath.basename(entry))
        if ntpath.basename(entry) and _marker_files(moved):
            return moved
    return path


def _marker_files(prefix: str) -> list[str]:
    """The files whose presence makes the checkpoint exist."""
    index = naming.index_path(prefix)
    return [index] if os.path.exists(index) else naming.existing_v1_paths(prefix)


def _matching_files(prefix: str) -> list[str]:
    wait_for_saves()
    directory, name = os.path.split(prefix)
    if (paths := _marker_files(prefix)) or not ("*" in name or "?" in name):
        return paths
    pattern = os.path.join(glob.escape(directory), name.replace("[", "[[]"))
    return sorted(glob.glob(naming.index_path(pattern)) or glob.glob(pattern))
