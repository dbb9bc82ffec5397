"""Checkpoints whose keys are the paths from one object to its variables."""

from minigraph.api.train.objects.checkpoint import Checkpoint, CheckpointOptions
from minigraph.api.train.objects.manager import CheckpointManager

__all__ = ["Checkpoint", "CheckpointManager", "CheckpointOptions"]
