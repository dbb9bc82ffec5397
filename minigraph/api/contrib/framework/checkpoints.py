"""The readers of checkpoints in `tf.train`, with the older names of their arguments."""

from __future__ import annotations

from typing import Any

from minigraph.api import train


def load_checkpoint(filepattern: Any) -> Any:
    """A reader of a checkpoint, or of the latest one in a folder."""
    return train.load_checkpoint(filepattern)


def list_variables(checkpoint_dir: Any) -> list[tuple[str, list[int]]]:
    """The names and shapes in a checkpoint."""
    return train.list_variables(checkpoint_dir)


def load_variable(checkpoint_dir: Any, name: str) -> Any:
    """One value from a checkpoint."""
    return train.load_variable(checkpoint_dir, name)


def init_from_checkpoint(checkpoint_dir: Any, assignment_map: Any) -> None:
    """See `train.init_from_checkpoint`."""
    train.init_from_checkpoint(checkpoint_dir, assignment_map)
