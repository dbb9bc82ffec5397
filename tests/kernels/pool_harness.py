"""Native kernels that record how the pool ran them."""

import ctypes
import sys
from functools import cache

import numpy as np

from minigraph_kernels.cpu import jit, pool
from minigraph_kernels.cpu.llvm import Function, Module
from minigraph_kernels.cpu.target import host_target

KERNEL = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
RECORD = np.dtype([("runs", "i8"), ("thread", "u8"), ("tasks", "i8"), ("halved", "f8")])


@cache
def _library():
    module = Module()
    f = Function(module, "void", ["ptr", "i64", "i64"])
    records, task, tasks = f.parameters
    record = f.offset(records, "i64", f.mul(task, 4))
    f.emit("i64", 1, f"atomicrmw add {record}, i64 1 monotonic")
    f.store(f.call_external("i64", "pthread_self"), record, 1)
    f.store(tasks, record, 2)
    f.store(f.binary("fmul", f.load(record, "double", 3), 0.5), record, 3)
    f.ret()
    module.export("record", f)

    # Forks back to back with changing sizes, and counts the tasks that have not run exactly once on return.
    f = Function(module, "i64", ["ptr", "ptr", "ptr", "i64"])
    fork, kernel, records, rounds = f.parameters
    faults = f.stack("i64", 1)
    f.store(0, faults)
    with f.loop(0, rounds) as each:
        tasks = f.divmod(each.index, 11)[1]
        f.call("void", fork, kernel, records, tasks, f.divmod(each.index, 5)[1])
        with f.loop(0, 11) as task:
            expected = f.convert("zext", f.compare("slt", task.index, tasks), "i64")
            with f.when(f.compare("ne", f.load(records, "i64", f.mul(task.index, 4)), expected)):
                f.store(f.add(f.load(faults, "i64"), 1), faults)
            f.store(0, records, f.mul(task.index, 4))
    f.ret(f.load(faults, "i64"))
    module.export("hammer", f)
    return jit.link([jit.compile_object(module.text(), host_target())], ["record", "hammer"])


def fork(kernel, args, tasks, threads):
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
    signature(pool.fork_address())(kernel, args, tasks, threads)


def record_task(records, task):
    KERNEL(_library()["record"])(records.ctypes.data, task, len(records))


def new_records(tasks):
    records = np.zeros(tasks, RECORD)
    records["halved"] = sys.float_info.min
    return records


def recorded_fork(tasks, threads):
    records = new_records(tasks)
    fork(_library()["record"], records.ctypes.data, tasks, threads)
    return records


def hammer(rounds):
    records = np.zeros(11, RECORD)
    signature = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3, ctypes.c_int64)
    return signature(_library()["hammer"])(pool.fork_address(), _library()["record"], records.ctypes.data, rounds)


def fork_together(barrier, action=lambda task: None):
    """Runs `action` on as many threads as the barrier has parties, and tells whether they all met."""
    met = []

    def kernel(_, task, tasks):
        action(task)
        met.append(barrier.wait(30))

    fork(KERNEL(kernel), None, barrier.parties, barrier.parties)
    return len(met) == barrier.parties
