"""Reads the tensors of a checkpoint without a graph."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from minigraph.formats import checkpoint
from minigraph.formats.checkpoint import naming, restoring
from minigraph.formats.files import Path, local_path
from minigraph.framework import DType, errors

# The spelling of types in TensorFlow's listing, where it is not the upper case of ours.
_LISTED_TYPES = {"float16": "HALF", "float32": "FLOAT", "float64": "DOUBLE"}


class CheckpointReader:
    """The tensors of the checkpoint with this prefix. A partitioned variable is one tensor."""

    def __init__(self, filepattern: Path) -> None:
        self.stored = checkpoint.open_checkpoint(filepattern)
        """Internal."""

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        """Whether there is a tensor with this key."""
        return _key(tensor_str) in self.stored

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """The value with this key."""
        name = _key(tensor_str)
        if name not in self.stored:
            hint = restoring.near_names(name, self.stored.names())
            raise errors.NotFoundError(None, None, f"Key {name} not found in checkpoint {self.stored.prefix}.{hint}")
        value = self.stored.read(name)
        return value if value.ndim else value[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """The shape of each tensor."""
        return {name: list(self.stored.shape(name)) for name in self.stored.names()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        """The type of each tensor."""
        return {name: self.stored.dtype(name) for name in self.stored.names()}

    def debug_string(self) -> bytes:
        """A line for each tensor, with its key, type and shape."""
        lines = []
        for name, dtype in self.get_variable_to_dtype_map().items():
            sizes = ",".join(map(str, self.stored.shape(name)))
            lines.append(f"{name} (DT_{_LISTED_TYPES.get(dtype.name, dtype.name.upper())}) [{sizes}]\n")
        return naming.tensor_key("".join(lines))


def _key(name: str | bytes) -> str:
    return naming.tensor_name(name) if isinstance(name, bytes) else name


def NewCheckpointReader(filepattern: Path) -> CheckpointReader:
    """Opens the checkpoint with this prefix."""
    return CheckpointReader(filepattern)


def load_checkpoint(ckpt_dir_or_file: Path) -> CheckpointReader:
    """Opens the checkpoint with this prefix, or the latest in this directory."""
    path = local_path(ckpt_dir_or_file)
    prefix = checkpoint.latest_checkpoint(path) if os.path.isdir(path) else path
    if prefix is None:
        hint = checkpoint.prefix_hint(path)
        raise ValueError(f"Couldn't find 'checkpoint' file or checkpoints in given directory {path}.{hint}")
    return CheckpointReader(prefix)


def list_variables(ckpt_dir_or_file: Path) -> list[tuple[str, list[int]]]:
    """The key and shape of each tensor in a checkpoint, sorted."""
    return list(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Path, name: str) -> Any:
    """One tensor of a checkpoint, by its key or its variable's name."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def checkpoints_iterator(
    checkpoint_dir: Path,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """Yields the directory's latest checkpoint whenever it changes, at most once in `min_interval_secs`.

    After `timeout` seconds without a new one it stops, unless there is a `timeout_fn` and that returns False.
    """
    last = None
    while True:
        found = wait_for_other(checkpoint_dir, last, timeout)
        if found is not None:
            last, due = found, time.monotonic() + min_interval_secs
            yield found
            time.sleep(max(due - time.monotonic(), 0))
        elif timeout_fn is None or timeout_fn():
            return


def wait_for_other(directory: Path, last: str | None, timeout: float | None, pause: float = 1) -> str | None:
    """The directory's latest checkpoint once it is not `last`, or None after `timeout`."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while (latest := checkpoint.latest_checkpoint(directory)) in (None, last):
        if (left := deadline - time.monotonic()) <= 0:
            return None
        time.sleep(min(left, pause))
    return latest
