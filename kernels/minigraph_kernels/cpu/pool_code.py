"""The native code of the thread pool.

A fork deals its tasks into one lane per thread, each a contiguous range. Lane 0 is the caller's. All that a thread
needs to claim a task, run it and report it done is on the lane's one cache line, on which the lane's worker spins,
so a fork moves that line to the worker and back and shares nothing else.

Whoever decrements a lane's ticket owns the next task in it. The fork cannot end before that task does, so the rest of
the line is stable from then on, and a thread that comes late to a fork can do no harm. The caller visits every lane
before it waits, so it only ever waits for tasks that are running.
"""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from minigraph_kernels.cpu.llvm import NULL, Function, Index, Module, Reg, constant, i64
from minigraph_kernels.cpu.target import Target, flush_denormals, nanoseconds, pause

MAX_THREADS = 256
_STACK_BYTES = 8 << 20
_SPIN_NANOSECONDS = 200_000
_SPINS_PER_ROUND = 256

# Positions count 64-bit words. Processors fetch cache lines in pairs, so what must not be shared is 16 words apart.
_CONTROL = Reg("ptr", 1, "@control")
_BUSY, _STARTED, _REQUESTED = range(3)
_CONTROL_WORDS = 16

_LANES = Reg("ptr", 1, "@lanes")
_TICKET, _UNFINISHED, _KERNEL, _ARGS, _TASKS, _END = range(6)
_ASLEEP, _MUTEX, _CONDITION = 16, 32, 48
_LANE_WORDS = 64

# A ticket holds the number of lanes in its fork, whether any of them has several tasks, and its unclaimed tasks.
_LANE_COUNT_SHIFT = 54
_SEVERAL_TASKS = 1 << 53
_UNCLAIMED = _SEVERAL_TASKS - 1

_OPAQUE_WORDS = 16
"""Room for a `sigset_t` or a `pthread_attr_t` of any C library."""


def module_text(target: Target) -> str:
    """Defines `pool_fork`, `pool_request` and `pool_forget_workers`."""
    module = Module()
    for state, words in ((_CONTROL, _CONTROL_WORDS), (_LANES, MAX_THREADS * _LANE_WORDS)):
        module.declare(f"{state.text} = internal global [{words} x i64] zeroinitializer, align 128")
    drain = module.add("drain", _drain(module))
    worker = module.add("worker", _worker(module, target, drain))
    start_workers = module.add("start_workers", _start_workers(module, worker))
    module.export("pool_fork", _fork(module, target, drain, start_workers))
    module.export("pool_request", _request(module, start_workers))
    module.export("pool_forget_workers", _forget_workers(module))
    return module.text()


def _read(f: Function, base: Reg, word: int, ordering: str = "monotonic") -> Reg:
    return f.emit("i64", 1, f"load atomic i64, {f.offset(base, 'i64', word)} {ordering}, align 8")


def _write(f: Function, value: Index, base: Reg, word: int, ordering: str = "monotonic") -> None:
    f.do(f"store atomic {i64(value)}, {f.offset(base, 'i64', word)} {ordering}, align 8")


def _replace(f: Function, base: Reg, word: int, old: Index, new: Index) -> Reg:
    """Compares and swaps, and tells whether that succeeded."""
    pair = f.emit("{i64, i1}", 1, f"cmpxchg {f.offset(base, 'i64', word)}, {i64(old)}, {i64(new)} acquire monotonic")
    return f.emit("i1", 1, f"extractvalue {pair}, 1")


@contextmanager
def _forever(f: Function) -> Iterator[str]:
    """Repeats the body until it jumps to the block that this yields."""
    body, after = f.new_block(), f.new_block()
    f.jump(body)
    f.enter(body)
    yield after
    f.jump(body)
    f.enter(after)


def _jump_if(f: Function, condition: Reg, block: str) -> None:
    stay = f.new_block()
    f.branch(condition, block, stay)
    f.enter(stay)


def _lane(f: Function, number: Index) -> Reg:
    return f.offset(_LANES, "i64", f.mul(number, _LANE_WORDS))


def _has(f: Function, ticket: Reg, mask: int) -> Reg:
    return f.compare("ne", f.binary("and", ticket, mask), 0)


def _drain(module: Module) -> Function:
    """`drain(lane, me)` runs tasks of a lane on thread `me` until none is left to claim."""
    f = Function(module, "void", ["i64", "i64"])
    number, me = f.parameters
    lane, own_lane = _lane(f, number), _lane(f, me)
    is_stealing = f.compare("ne", number, me)
    finished = f.stack("i64", 1)
    f.store(0, finished)
    with _forever(f) as leave:
        ticket = _read(f, lane, _TICKET, "acquire")
        unclaimed = f.binary("and", ticket, _UNCLAIMED)
        _jump_if(f, f.compare("eq", unclaimed, 0), leave)
        with f.when(is_stealing):
            # The next fork may have begun. It may use fewer threads, or have given this one a lane to see to first.
            _jump_if(f, f.compare("uge", me, f.binary("lshr", ticket, _LANE_COUNT_SHIFT)), leave)
            _jump_if(f, _has(f, _read(f, own_lane, _TICKET), _UNCLAIMED), leave)
        with f.when(_replace(f, lane, _TICKET, ticket, f.sub(ticket, 1))):
            task = f.sub(f.load(lane, "i64", _END), unclaimed)
            f.call("void", f.load(lane, "ptr", _KERNEL), f.load(lane, "ptr", _ARGS), task, f.load(lane, "i64", _TASKS))
            f.store(f.add(f.load(finished, "i64"), 1), finished)
    count = f.load(finished, "i64")
    with f.when(f.compare("ne", count, 0)):
        f.emit("i64", 1, f"atomicrmw sub {f.offset(lane, 'i64', _UNFINISHED)}, {count} release")
    f.ret()
    return f


def _steal(f: Function, drain: str, me: Reg, lanes: Reg) -> None:
    """Each thread starts at its neighbour, so that thieves spread out."""
    with f.loop(1, lanes) as step:
        f.call("void", drain, f.divmod(f.add(me, step.index), lanes)[1], me)


def _spin(f: Function, target: Target, lane: Reg, found_work: str) -> None:
    with f.loop(0, _SPINS_PER_ROUND):
        _jump_if(f, _has(f, _read(f, lane, _TICKET), _UNCLAIMED), found_work)
        pause(f, target)


def _sleep(f: Function, lane: Reg) -> None:
    mutex = f.offset(lane, "i64", _MUTEX)
    f.call_external("i32", "pthread_mutex_lock", mutex)
    # The caller writes the ticket and then reads this flag, so at least one side sees the other's write.
    _write(f, 1, lane, _ASLEEP, "seq_cst")
    with _forever(f) as awake:
        _jump_if(f, _has(f, _read(f, lane, _TICKET, "seq_cst"), _UNCLAIMED), awake)
        _jump_if(f, f.compare("eq", _read(f, lane, _ASLEEP), 0), awake)
        f.call_external("i32", "pthread_cond_wait", f.offset(lane, "i64", _CONDITION), mutex)
    _write(f, 0, lane, _ASLEEP)
    f.call_external("i32", "pthread_mutex_unlock", mutex)


def _wake(f: Function, lane: Reg) -> None:
    """Never blocks: a worker that was descheduled with its mutex held stays asleep until the next fork."""
    mutex, done = f.offset(lane, "i64", _MUTEX), f.new_block()
    with f.loop(0, 16 * _SPINS_PER_ROUND):
        _jump_if(f, f.compare("eq", _read(f, lane, _ASLEEP), 0), done)
        with f.when(f.compare("eq", f.call_external("i32", "pthread_mutex_trylock", mutex), 0)):
            _write(f, 0, lane, _ASLEEP)
            f.call_external("i32", "pthread_mutex_unlock", mutex)
            f.call_external("i32", "pthread_cond_signal", f.offset(lane, "i64", _CONDITION))
            f.jump(done)
            f.enter(f.new_block())
    f.jump(done)
    f.enter(done)


def _worker(module: Module, target: Target, drain: str) -> Function:
    f = Function(module, "ptr", ["ptr"])
    me = f.convert("ptrtoint", f.parameters[0], "i64")
    lane = _lane(f, me)
    flush_denormals(f, target)
    work = f.new_block()
    f.jump(work)
    f.enter(work)
    ticket = _read(f, lane, _TICKET)
    lanes = f.binary("lshr", ticket, _LANE_COUNT_SHIFT)
    f.call("void", drain, me, me)
    with f.when(_has(f, ticket, _SEVERAL_TASKS)):
        _steal(f, drain, me, lanes)
    _spin(f, target, lane, work)
    # With one task per lane there is rarely one to steal, and looking costs every lane a cache miss. So that waits
    # until no new fork has come for a while.
    _steal(f, drain, me, lanes)
    deadline = f.add(nanoseconds(f), _SPIN_NANOSECONDS)
    with _forever(f) as tired:
        _spin(f, target, lane, work)
        _jump_if(f, f.compare("sgt", i64(nanoseconds(f)), deadline), tired)
    _sleep(f, lane)
    f.jump(work)
    return f


def _start_workers(module: Module, worker: str) -> Function:
    """Starts the workers that were requested and do not run yet. Its caller has made the pool busy."""
    f = Function(module, "void", [])
    attributes, every_signal, old_mask, thread = (f.stack("i64", _OPAQUE_WORDS) for _ in range(4))
    f.call_external("i32", "pthread_attr_init", attributes)
    f.call_external("i32", "pthread_attr_setstacksize", attributes, _STACK_BYTES)
    # A new thread inherits the mask, and a signal that went to a worker would not interrupt the main thread's wait.
    set_mask = constant("i32", signal.SIG_SETMASK)
    f.call_external("i32", "sigfillset", every_signal)
    f.call_external("i32", "pthread_sigmask", set_mask, every_signal, old_mask)
    with _forever(f) as done:
        started = _read(f, _CONTROL, _STARTED)
        _jump_if(f, f.compare("sge", started, _read(f, _CONTROL, _REQUESTED)), done)
        number = f.binary("add", started, 1)
        lane = _lane(f, number)
        f.call_external("i32", "pthread_mutex_init", f.offset(lane, "i64", _MUTEX), NULL)
        f.call_external("i32", "pthread_cond_init", f.offset(lane, "i64", _CONDITION), NULL)
        entry, argument = Reg("ptr", 1, f"@{worker}"), f.convert("inttoptr", number, "ptr")
        failed = f.compare("ne", f.call_external("i32", "pthread_create", thread, attributes, entry, argument), 0)
        with f.when(failed):
            _write(f, started, _CONTROL, _REQUESTED)
        _jump_if(f, failed, done)
        _write(f, number, _CONTROL, _STARTED)
    f.call_external("i32", "pthread_sigmask", set_mask, old_mask, NULL)
    f.call_external("i32", "pthread_attr_destroy", attributes)
    f.ret()
    return f


def _request(module: Module, start_workers: str) -> Function:
    """`request(workers)` starts that many in all, or leaves it to the next fork if the pool is busy."""
    f = Function(module, "void", ["i64"])
    _write(f, f.max(f.parameters[0], _read(f, _CONTROL, _REQUESTED)), _CONTROL, _REQUESTED)
    with f.when(_replace(f, _CONTROL, _BUSY, 0, 1)):
        f.call("void", start_workers)
        _write(f, 0, _CONTROL, _BUSY, "release")
    f.ret()
    return f


def _forget_workers(module: Module) -> Function:
    """For a child process, which has no workers. Its first fork starts them again."""
    f = Function(module, "void", [])
    with f.loop(0, f.add(_read(f, _CONTROL, _STARTED), 1)) as each:
        for word in (_TICKET, _ASLEEP):
            _write(f, 0, _lane(f, each.index), word)
    for word in (_STARTED, _BUSY):
        _write(f, 0, _CONTROL, word)
    f.ret()
    return f


def _deal(f: Function, kernel: Reg, args: Reg, tasks: Reg, lanes: Reg) -> None:
    """Fills the lanes. The caller's comes last, so that a worker finds its own tasks before any to steal."""
    several = f.select(f.compare("sgt", tasks, lanes), i64(_SEVERAL_TASKS), 0)
    header = f.binary("or", f.binary("shl", lanes, _LANE_COUNT_SHIFT), several)
    share, extra = f.divmod(tasks, lanes)
    with f.loop(0, lanes, carried=[tasks]) as each:
        number = i64(f.sub(f.sub(lanes, 1), each.index))
        lane, end = _lane(f, number), each.carried[0]
        count = f.add(share, f.convert("zext", f.compare("slt", number, extra), "i64"))
        for word, value in ((_UNFINISHED, count), (_KERNEL, kernel), (_ARGS, args), (_TASKS, tasks), (_END, end)):
            f.store(value, lane, word)
        _write(f, f.binary("or", header, count), lane, _TICKET, "release")
        each.carried = [i64(f.sub(end, count))]


def _join(f: Function, target: Target, lane: Reg) -> None:
    with _forever(f) as finished:
        with f.loop(0, 4 * _SPINS_PER_ROUND):
            _jump_if(f, f.compare("eq", _read(f, lane, _UNFINISHED, "acquire"), 0), finished)
            pause(f, target)
        # The thread that holds the task may be waiting for this very core.
        f.call_external("i32", "sched_yield")


def _fork(module: Module, target: Target, drain: str, start_workers: str) -> Function:
    f = Function(module, "void", ["ptr", "ptr", "i64", "i64"])
    kernel, args, tasks, threads = f.parameters
    useful_threads = i64(f.min(tasks, threads))
    with f.when(f.compare("sgt", useful_threads, 1)), f.when(_replace(f, _CONTROL, _BUSY, 0, 1)):
        with f.when(f.compare("slt", _read(f, _CONTROL, _STARTED), _read(f, _CONTROL, _REQUESTED))):
            f.call("void", start_workers)
        lanes = i64(f.min(useful_threads, f.add(_read(f, _CONTROL, _STARTED), 1)))
        _deal(f, kernel, args, tasks, lanes)
        # One fence for all the lanes lets their cache misses overlap.
        f.do("fence seq_cst")
        with f.loop(1, lanes) as each:
            _wake(f, _lane(f, each.index))
        with f.loop(0, lanes) as each:
            f.call("void", drain, each.index, 0)
        with f.loop(0, lanes) as each:
            _join(f, target, _lane(f, each.index))
        _write(f, 0, _CONTROL, _BUSY, "release")
        f.ret()
        f.enter(f.new_block())
    with f.loop(0, tasks) as each:
        f.call("void", kernel, args, each.index, tasks)
    f.ret()
    return f
