"""The time, as a tensor."""

from __future__ import annotations

import time

import numpy as np

from minigraph.framework import dtypes
from minigraph.ops.core import host_op, scalar


@host_op("Timestamp", out=dtypes.float64, shape=scalar)
def timestamp() -> np.float64:
    """The seconds since 1970 at which the op runs."""
    return np.float64(time.time())
