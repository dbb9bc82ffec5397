"""The arrays of int64 words through which Python and a compiled step talk."""

from __future__ import annotations

import enum
from typing import NamedTuple

ENTRY = "step"
NEW_ARRAY, NEW_SCALAR = "numpy_new_array", "numpy_new_scalar"
"""NumPy's functions, which are imported by address."""


class StepCode(NamedTuple):
    images: list[bytes]
    may_fork: bool
    """If not, running it needs no thread pool."""


class WorkspaceWord(enum.IntEnum):
    """The first argument of a call."""

    BUSY = 0
    """The address of a word. While that is not zero, the step declines to run."""
    IS_GUARDED = 1
    """Whether Python has checked the arguments and claimed the variables. Only then may the step release the GIL."""
    THREADS = 2
    FORK = 3
    CELLS = 4
    """The address of a pair of words, pointer and capacity, for the arena and then for each cell."""
    HOST = 5
    """A Python function of a record: the site, the address of the symbols, and the addresses of the buffers."""


class BindingWord(enum.IntEnum):
    """The function's `self`. After these come a word for each input, the results' descriptors, and the layout.

    An input's word is its address or, for an argument, its position plus its NumPy type number shifted by 32 bits.
    The layout gives, for each item of the list to return, the number of a result or -1 for None.
    """

    ARRAY_TYPE = 0
    NONE = 1
    FAIL = 2
    """A Python function that raises, given a record: the number of the failure, and its details."""
    LAYOUT_LENGTH = 3
    FLOOR_KEY = 4
    OVERFLOW = 5
    """The class of the exception for a stack that is too small."""


class JobWord(enum.IntEnum):
    """The start of the table that a step with exchanges takes as its last input. A row for each site follows."""

    IALLREDUCE = 0
    TEST = 1
    WORLD = 2
    INT64 = 3
    MAX = 4
    VOTES = 5
    """The address of eight words: this rank's tag, size and their negatives, and the greatest of each on any rank."""
    TIMEOUT_NANOSECONDS = 6


class SiteWord(enum.IntEnum):
    TAG = 0
    FUNCTION = 1
    DATATYPE = 2
    OPERATION = 3
    """Zero for a function that only moves data."""
    COMMUNICATOR = 4


class ExchangeStatus(enum.IntEnum):
    DONE = 0
    DISAGREED = 1
    TIMED_OUT = 2
    TOO_LARGE = 3
    FAILED = 4
