"""Emits calls of MPI. Its functions and handles differ between libraries, so a step reads them from a table."""

from __future__ import annotations

from minigraph_kernels.cpu.abi import ExchangeStatus, JobWord, SiteWord
from minigraph_kernels.cpu.llvm import NULL, Function, Module, Reg, constant, i64
from minigraph_kernels.cpu.target import nanoseconds

_MOST_ELEMENTS = 2**31 - 1


def _handles(f: Function, table: Reg, *words: int) -> list[Reg]:
    # MPICH's handles are ints and Open MPI's pointers. Either is passed in one 64-bit register or stack slot.
    return [f.load(table, "i64", word) for word in words]


def _return_on_error(f: Function, code: Reg) -> None:
    f.ret_if(f.compare("ne", code, 0), i64(ExchangeStatus.FAILED))


def _vote(f: Function, job: Reg, tag: Reg, size: Reg) -> None:
    """Returns from `f` unless all ranks come with this tag and size."""
    own, request, is_done = f.load(job, "ptr", JobWord.VOTES), f.stack("i64", 1), f.stack("i32", 1)
    greatest = f.offset(own, "i64", 4)
    for position, word in enumerate([tag, size, f.binary("sub", i64(0), tag), f.binary("sub", i64(0), size)]):
        f.store(word, own, position)
    handles = _handles(f, job, JobWord.INT64, JobWord.MAX, JobWord.WORLD)
    start, test = (f.load(job, "ptr", word) for word in (JobWord.IALLREDUCE, JobWord.TEST))
    _return_on_error(f, f.call("i32", start, own, greatest, constant("i32", 4), *handles, request))
    began = nanoseconds(f)
    polling, waiting, done = f.new_block(), f.new_block(), f.new_block()
    f.jump(polling)
    f.enter(polling)
    _return_on_error(f, f.call("i32", test, request, is_done, f.stack("i64", 8)))
    f.branch(f.compare("ne", f.load(is_done, "i32"), 0), done, waiting)
    f.enter(waiting)
    waited = i64(f.sub(nanoseconds(f), began))
    f.ret_if(f.compare("sgt", waited, f.load(job, "i64", JobWord.TIMEOUT_NANOSECONDS)), i64(ExchangeStatus.TIMED_OUT))
    # The rank that this one waits for may need this very core.
    f.call_external("i32", "sched_yield")
    f.jump(polling)
    f.enter(done)
    for position in range(4):
        differs = f.compare("ne", f.load(own, "i64", position), f.load(greatest, "i64", position))
        f.ret_if(differs, i64(ExchangeStatus.DISAGREED))


def emit_exchange(module: Module) -> str:
    """`i64 (job, site, source, destination, count, bytes)` gives an `ExchangeStatus`."""
    f = Function(module, "i64", ["ptr", "ptr", "ptr", "ptr", "i64", "i64"])
    job, site, source, destination, count, byte_count = f.parameters
    _vote(f, job, f.load(site, "i64", SiteWord.TAG), byte_count)
    f.ret_if(f.compare("sgt", count, _MOST_ELEMENTS), i64(ExchangeStatus.TOO_LARGE))
    f.ret_if(f.compare("eq", count, 0), i64(ExchangeStatus.DONE))
    function, length = f.load(site, "ptr", SiteWord.FUNCTION), f.convert("trunc", count, "i32")
    datatype, operation, group = _handles(f, site, SiteWord.DATATYPE, SiteWord.OPERATION, SiteWord.COMMUNICATOR)
    summing, moving = f.new_block(), f.new_block()
    f.branch(f.compare("ne", f.load(site, "ptr", SiteWord.OPERATION), NULL), summing, moving)
    for block, arguments in (
        (summing, (source, destination, length, datatype, operation, group)),
        (moving, (source, length, datatype, destination, length, datatype, group)),
    ):
        f.enter(block)
        _return_on_error(f, f.call("i32", function, *arguments))
        f.ret(i64(ExchangeStatus.DONE))
    return module.add("exchange", f)
