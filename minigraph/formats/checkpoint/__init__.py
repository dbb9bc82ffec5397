"""TensorFlow's checkpoints as NumPy arrays: V2 bundles, V1 tables and the `checkpoint` state file."""

from minigraph.formats.checkpoint.bundle_writer import Entry, write_bundle
from minigraph.formats.checkpoint.opening import open_again, open_checkpoint, prefix_hint
from minigraph.formats.checkpoint.reader import Reader
from minigraph.formats.checkpoint.state import (
    checkpoint_exists,
    generate_checkpoint_state_proto,
    get_checkpoint_mtimes,
    get_checkpoint_state,
    latest_checkpoint,
    remove_checkpoint,
    remove_expired,
    update_checkpoint_state,
    write_checkpoint_state,
)

__all__ = [
    "Entry",
    "Reader",
    "checkpoint_exists",
    "generate_checkpoint_state_proto",
    "get_checkpoint_mtimes",
    "get_checkpoint_state",
    "latest_checkpoint",
    "open_again",
    "open_checkpoint",
    "prefix_hint",
    "remove_checkpoint",
    "remove_expired",
    "update_checkpoint_state",
    "write_bundle",
    "write_checkpoint_state",
]
