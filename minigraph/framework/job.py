"""The MPI job that this process is a rank of.

Before each exchange the ranks compare a tag and a size. Ranks that have gone different ways, or ended, are thus an
error on all of them, where MPI alone would hang or mix up their data.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import hashlib
import json
import os
import secrets
import sys
import threading
import time
import zlib
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from minigraph.framework import errors

T = TypeVar("T")

FUNCTIONS = {"sum": "Allreduce", "gather": "Allgather", "sum_scatter": "Reduce_scatter_block", "swap": "Alltoall"}
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_NEIGHBOUR_VARIABLES = ("MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE")
_ENDED = 1 << 40
"""The tag of a rank whose script is over. It is greater than any other."""


def is_launched() -> bool:
    """Whether a launcher started this process as one of several ranks. This needs no MPI."""
    stated = next((os.environ[name] for name in _SIZE_VARIABLES if name in os.environ), None)
    return "PMIX_RANK" in os.environ if stated is None else stated != "1"


def tf_config() -> dict[str, Any]:
    """What the variable TF_CONFIG says now."""
    return dict(json.loads(os.environ.get("TF_CONFIG") or "{}"))


def has_tf_cluster() -> bool:
    """Whether TF_CONFIG lists several workers, as TensorFlow's own launchers do."""
    cluster = tf_config().get("cluster", {})
    return sum(len(cluster.get(role, ())) for role in ("chief", "worker")) > 1


def cpu_share(available: int) -> int:
    """How many CPUs this process should use, if other ranks run on the same machine."""
    neighbours = max(int(os.environ.get(name, "1")) for name in _NEIGHBOUR_VARIABLES)
    return max(min(available, (os.cpu_count() or available) // neighbours), 1)


def abort_on_uncaught_errors() -> None:
    """A rank that ended in the usual way would wait for the others, which may be waiting for it."""
    report = sys.excepthook

    def abort(*exception: Any) -> None:
        report(*exception)
        mpi: Any = sys.modules.get("mpi4py.MPI")
        if mpi and mpi.Is_initialized() and not mpi.Is_finalized():
            print(f"minigraph: rank {mpi.COMM_WORLD.rank} failed, which ends the job.", file=sys.stderr, flush=True)
            with contextlib.suppress(OSError, ValueError):
                sys.stdout.flush()
            # The launcher drops the output that it has not passed on yet.
            time.sleep(0.2)
            mpi.COMM_WORLD.Abort(1)

    sys.excepthook = abort


@functools.cache
def join() -> Job:
    """The job. The first call waits for every rank to make it."""
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ImportError(
            "Running on several ranks needs MPI: pip install 'minigraph[mpi]', or only mpi4py if the cluster has an "
            f"MPI of its own. ({error})"
        ) from None
    return Job(MPI)


def place() -> tuple[int, int]:
    """This process's rank, and the number of ranks."""
    return (join().rank, join().size) if is_launched() else (0, 1)


class Job:
    def __init__(self, mpi: Any) -> None:
        self.mpi = mpi
        self.rank: int = mpi.COMM_WORLD.rank
        self.size: int = mpi.COMM_WORLD.size
        self.timeout_secs = float(os.environ.get("MINIGRAPH_RANK_TIMEOUT", "1800"))
        self.lock = threading.RLock()
        """Held during exchanges, since MPI matches them by their order."""
        self.votes = np.zeros((2, 4), np.int64)
        """This rank's tag and size and their negatives, and then the greatest of each among all ranks."""
        self.is_broken = False
        """After a timeout a vote is still open, so there can be no other."""
        # A communicator of our own keeps our messages apart from those of the user's script.
        self.world, request = mpi.COMM_WORLD.Idup()
        self._wait(request, "the start of the job")
        self._entropy = self.world.bcast(secrets.token_bytes(16))
        self._draws: Counter[str] = Counter()
        self._communicators = {(tuple(range(self.size)),): self.world}
        self._process = os.getpid()
        atexit.register(self._leave)

    def shared_seed(self, name: str) -> int:
        """64 random bits, which are the same on each rank that has asked for this name equally often."""
        self._draws[name] += 1
        return int.from_bytes(hashlib.sha256(self._entropy + f"{name} {self._draws[name]}".encode()).digest()[:8])

    def _wait(self, request: Any, what: str, is_patient: bool = False) -> None:
        start = time.monotonic()
        while not request.Test():
            waited = time.monotonic() - start
            if waited > self.timeout_secs and not is_patient:
                raise self.timed_out(what)
            time.sleep(min(waited / 20, 0.01))

    def timed_out(self, what: str) -> errors.OpError:
        self.is_broken = True
        message = (
            f"Rank {self.rank} waited {self.timeout_secs:g} s for the other ranks at {what}. Every rank must run it. "
            "Set MINIGRAPH_RANK_TIMEOUT to wait longer."
        )
        return errors.DeadlineExceededError(None, None, message)

    def disagreement(self, what: str) -> errors.OpError:
        """The error for the last vote."""
        highest, lowest = self.votes[1, :2], -self.votes[1, 2:]
        if highest[0] == _ENDED:
            reason = "another rank has ended"
        elif highest[0] != lowest[0]:
            reason = "another rank is running something else"
        else:
            reason = f"the ranks hold between {lowest[1]} and {highest[1]} bytes of it, so their shapes differ"
        message = (
            f"Rank {self.rank} needs the other ranks for {what}, but {reason}. All ranks must run the steps that "
            "communicate, in the same order. Fetching or saving a value that is sharded across ranks is such a step: "
            "do it on every rank, not only on the chief."
        )
        return errors.FailedPreconditionError(None, None, message)

    def expect_working(self) -> None:
        if self.is_broken:
            raise errors.AbortedError(None, None, f"Rank {self.rank} lost touch with the others in an earlier step.")

    def _vote(self, tag: int, size: int, what: str) -> bool:
        self.expect_working()
        self.votes[0] = tag, size, -tag, -size
        self._wait(self.world.Iallreduce(self.votes[0], self.votes[1], self.mpi.MAX), what, tag == _ENDED)
        return bool((self.votes[0] == self.votes[1]).all())

    def meet(self, what: str, tag: int | None = None, size: int = 0) -> None:
        """Waits for all ranks, which must have come for the same thing."""
        with self.lock:
            if not self._vote(zlib.crc32(os.fsencode(what)) if tag is None else tag, size, what):
                raise self.disagreement(what)

    def first_answer(self, what: str, answer: T) -> T:
        """What rank 0 gives, on every rank."""
        with self.lock:
            self.meet(what)
            first: T = self.world.bcast(answer)
        return first

    def together(self, what: str, action: Callable[[], T]) -> list[T]:
        """Does something on each rank, and gives all the results. If it fails on one rank, it raises on all."""
        with self.lock:
            self.meet(what)
            failure = result = None
            try:
                result = action()
            except Exception as error:
                failure = error
            self.meet(what)
            outcomes = self.world.allgather((result, failure and f"{type(failure).__name__}: {failure}"))
        if failure:
            raise failure
        for rank, (_, problem) in enumerate(outcomes):
            if problem:
                raise errors.AbortedError(None, None, f"Rank {rank} failed at {what}. {problem}")
        return [result for result, _ in outcomes]

    def communicator(self, groups: Any, what: str) -> Any:
        """That of this rank's group, in which the members have the order of the group."""
        if groups not in self._communicators:
            if (count := sum(map(len, groups))) != self.size:
                message = f"The graph was built for {count} ranks, but the job has {self.size}."
                raise errors.FailedPreconditionError(None, None, message)
            with self.lock:
                self.meet(what, zlib.crc32(repr(groups).encode()))
                number, group = next(each for each in enumerate(groups) if self.rank in each[1])
                self._communicators[groups] = self.world.Split(number, group.index(self.rank))
        return self._communicators[groups]

    def datatype(self, dtype: np.dtype[Any]) -> Any:
        """Values that MPI has no type for are only moved, as integers of their width."""
        return self.mpi.Datatype.fromcode(_carrier(dtype).char)

    def _leave(self) -> None:
        if os.getpid() != self._process or self.mpi.Is_finalized():
            return
        if self.is_broken:
            self.mpi.COMM_WORLD.Abort(1)
        while not self._vote(_ENDED, 0, "the end of the job"):
            pass


def _carrier(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.char in "fdD" else np.dtype(f"i{dtype.itemsize}")


def as_buffer(x: NDArray[Any]) -> NDArray[Any]:
    """The elements in a form that MPI takes. For a contiguous array it is a view."""
    return np.ascontiguousarray(x).reshape(-1).view(_carrier(x.dtype))
