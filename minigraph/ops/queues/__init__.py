"""Queues: they carry tensors from one step to another, and make a step wait while they are empty or full."""

from minigraph.ops.queues.base import QueueBase
from minigraph.ops.queues.kinds import FIFOQueue, PaddingFIFOQueue, PriorityQueue, RandomShuffleQueue

__all__ = ["FIFOQueue", "PaddingFIFOQueue", "PriorityQueue", "QueueBase", "RandomShuffleQueue"]
