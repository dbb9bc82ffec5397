"""What a native step needs to exchange values with the other ranks of a job."""

from __future__ import annotations

import ctypes
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from minigraph.framework import errors, job
from minigraph.ir.prim import StepFailure
from minigraph.ir.scalars import Array
from minigraph.passes.emit import ExchangeSite
from minigraph.runtime.steps import Step
from minigraph_kernels.cpu.abi import ExchangeStatus, JobWord, SiteWord


def _as_failure(error: errors.OpError, site: ExchangeSite) -> StepFailure:
    return StepFailure(type(error).__name__, error.message, site.origin)


def expect_same_inputs(step: Step, feeds: Mapping[str, Array]) -> None:
    """Compares, once in a session, what a partitioned step takes to be the same on every rank.

    Numbers that each rank drew with NumPy would otherwise train different models, and nothing would show it.
    """
    storage = step.storage
    whole = {port.name: step.argument(port, feeds) for port in step.inputs if not storage.splits.get(port.name)}
    own = {name: zlib.crc32(np.ascontiguousarray(x).tobytes()) for name, x in whole.items() if x.dtype != object}
    try:
        checksums = job.join().together("a step that is sharded across ranks", lambda: own)
    except errors.OpError as error:
        raise StepFailure(type(error).__name__, error.message, ()) from None
    for name in sorted(set(own).intersection(*checksums)):
        if len({each[name] for each in checksums}) > 1:
            message = (
                f"The ranks have different values for {name}. On a mesh, every rank must be fed the same whole values "
                "and build the same graph: seed any numbers that come from NumPy."
            )
            raise StepFailure("InvalidArgumentError", message, (name.partition(":")[0],))
    storage.is_compared = True


def exchange_table(sites: Sequence[ExchangeSite]) -> Array:
    """The addresses and handles of the MPI library that mpi4py has loaded, for the job and then for each site."""
    ranks = job.join()
    mpi = ranks.mpi
    library = ctypes.CDLL(mpi.__file__)

    def address(name: str) -> int:
        return ctypes.cast(library[f"MPI_{name}"], ctypes.c_void_p).value or 0

    header = {
        JobWord.IALLREDUCE: address("Iallreduce"),
        JobWord.TEST: address("Test"),
        JobWord.WORLD: ranks.world.handle,
        JobWord.INT64: mpi.INT64_T.handle,
        JobWord.MAX: mpi.MAX.handle,
        JobWord.VOTES: ranks.votes.ctypes.data,
        JobWord.TIMEOUT_NANOSECONDS: int(min(ranks.timeout_secs, 1e9) * 1e9),
    }
    words = [header[word] for word in JobWord]
    for site in sites:
        exchange = site.exchange
        try:
            communicator = ranks.communicator(exchange.groups, exchange.label)
        except errors.OpError as error:
            raise _as_failure(error, site) from None
        row = {
            SiteWord.TAG: exchange.tag,
            SiteWord.FUNCTION: address(job.FUNCTIONS[exchange.kind]),
            SiteWord.DATATYPE: ranks.datatype(site.element.numpy).handle,
            SiteWord.OPERATION: mpi.SUM.handle if "sum" in exchange.kind else 0,
            SiteWord.COMMUNICATOR: communicator.handle,
        }
        words += [row[word] for word in SiteWord]
    return np.array(words, np.uint64)


def exchange_failure(site: ExchangeSite, status: int) -> StepFailure:
    ranks, what = job.join(), site.exchange.label
    if status == ExchangeStatus.DISAGREED:
        return _as_failure(ranks.disagreement(what), site)
    if status == ExchangeStatus.TIMED_OUT:
        return _as_failure(ranks.timed_out(what), site)
    if status == ExchangeStatus.TOO_LARGE:
        return StepFailure("UnimplementedError", f"MPI cannot send {what}: it has 2**31 elements or more.", site.origin)
    ranks.is_broken = True
    return StepFailure("UnavailableError", f"MPI failed to exchange {what}. Another rank may have died.", site.origin)
