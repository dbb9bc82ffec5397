"""Emits a step's entry: a Python function, in native code, that checks its own arguments and makes its own results.

It is `step(workspace, *arrays)`, and returns a list, or None if it declines: the arrays are not exactly what it was
compiled for, or it must not run without Python's guard. It reads the layout of NumPy's and CPython's objects directly.
"""

from __future__ import annotations

from minigraph_kernels import sizes
from minigraph_kernels.cpu import abi, jit, pool, stacks
from minigraph_kernels.cpu.abi import BindingWord, WorkspaceWord
from minigraph_kernels.cpu.actions import ScheduleEmitter
from minigraph_kernels.cpu.context import CYCLE
from minigraph_kernels.cpu.frame import FAILURE, SUCCESS, Frame, FrameLayout, FrameWord
from minigraph_kernels.cpu.llvm import NULL, Function, Module, Reg, constant, i64
from minigraph_kernels.cpu.support import call_with_record
from minigraph_kernels.cpu.target import Target, flush_denormals, host_target, restore_float_mode
from minigraph_kernels.schedule import Argument, CallHost, CallRanks, Place, Repeat, Result, Schedule, every_action
from minigraph_kernels.sizes import Size

_HEADER = object.__basicsize__
_TYPE, _DATA, _RANK, _DIMS, _DESCRIPTOR, _FLAGS = (_HEADER + offset for offset in (-8, 0, 8, 16, 40, 48))
_BYTE_ORDER, _TYPE_NUMBER = _HEADER + 10, _HEADER + 12
_LIST_ITEMS = _HEADER + 8
_CONTIGUOUS_AND_ALIGNED = 0x101

_LONG_WORK = 1_500_000 * CYCLE
"""Beside a busy Python thread, getting the GIL back takes milliseconds, so shorter steps keep it."""
_SMALL_FRAME = 16 * 1024
"""Python's own calls take as much stack, so a step without a larger frame checks nothing."""
_STACK_MARGIN = 32 * 1024
"""For the callers of the largest frame, spilled registers and the C library."""


def compile_step(schedule: Schedule) -> abi.StepCode:
    module, target = Module(), host_target()
    entry = _Entry(module, target, schedule)
    entry.emit()
    return abi.StepCode(jit.compile_module(module, target, pool.available_cpus()), entry.emitter.may_fork)


class _Entry:
    def __init__(self, module: Module, target: Target, schedule: Schedule) -> None:
        self.target, self.schedule = target, schedule
        self.layout = FrameLayout(schedule)
        self.emitter = ScheduleEmitter(module, target, self.layout)
        self.f = f = Function(module, "ptr", ["ptr", "ptr", "i64"])
        self.frame = Frame(f, self.layout, f.stack("i64", self.layout.length))
        self.binding = self._field(f.parameters[0], _DATA)
        self.workspace = self._field(f.load(f.parameters[1], "ptr"), _DATA)
        self.is_guarded = f.compare("ne", f.load(self.workspace, "i64", WorkspaceWord.IS_GUARDED), 0)
        self.objects = f.stack("ptr", len(schedule.results) + 1)
        self.dims = f.stack("i64", 1 + max((len(result.shape) for result in schedule.results), default=0))
        self.declined, self.failed, self.raised = f.new_block(), f.new_block(), f.new_block()

    def _field(self, pointer: Reg, offset: int, scalar: str = "ptr") -> Reg:
        return self.f.load(self.f.offset(pointer, "i8", offset), scalar)

    def _unless(self, condition: Reg, block: str) -> None:
        following = self.f.new_block()
        self.f.branch(condition, following, block)
        self.f.enter(following)

    def emit(self) -> None:
        f, frame, schedule = self.f, self.frame, self.schedule
        body = self.emitter.function(schedule.actions)
        frame.set(FrameWord.WORKSPACE, self.workspace)
        frame.set(FrameWord.BINDING, self.binding)
        frame.set(FrameWord.CELLS, f.load(self.workspace, "ptr", WorkspaceWord.CELLS))
        frame.set(FrameWord.WORK_SINCE_POLL, 0)
        self._unless(
            f.compare("eq", f.load(f.load(self.workspace, "ptr", WorkspaceWord.BUSY), "i64"), 0), self.declined
        )
        known: set[str] = set()
        for argument in schedule.arguments:
            self._take(argument, known)
        for size, is_zero in schedule.guards:
            self._unless(f.compare("eq" if is_zero else "ne", i64(frame.size(size)), 0), self.declined)
        is_long = self._is_long()
        self._unless(f.binary("or", self.is_guarded, f.binary("xor", is_long, 1)), self.declined)

        f.clear(self.objects, 8 * len(schedule.results))
        if f.module.largest_frame > _SMALL_FRAME:
            self._require_stack(f.module.largest_frame + _STACK_MARGIN)
        self._reserve_arena()
        for number, result in enumerate(schedule.results):
            if result.place == Place("output", result.position):
                storage = self._new_array(number, result) if result.shape else f.stack("i64", 2)
                frame.set(self.layout.words[result.place], storage)
        status = self._run(body, is_long)
        self._unless(f.compare("ne", status, FAILURE), self.failed)
        self._unless(f.compare("eq", status, SUCCESS), self.raised)
        for number, result in enumerate(schedule.results):
            self._complete(number, result)
        self._return_list()
        self._other_endings()
        f.module.export(abi.ENTRY, f)

    def _take(self, argument: Argument, known: set[str]) -> None:
        f, frame = self.f, self.frame
        word = f.load(self.binding, "i64", len(BindingWord) + argument.position)
        array = f.load(f.parameters[1], "ptr", f.add(f.binary("and", word, 0xFFFFFFFF), 1))
        is_array = f.compare("eq", self._field(array, _TYPE), f.load(self.binding, "ptr", BindingWord.ARRAY_TYPE))
        self._unless(is_array, self.declined)
        descriptor = self._field(array, _DESCRIPTOR)
        type_number = f.convert("trunc", f.binary("lshr", word, 32), "i32")
        # Two type numbers can mean one type, such as `long` and `long long`. Python knows which.
        has_type = f.binary(
            "or", self.is_guarded, f.compare("eq", self._field(descriptor, _TYPE_NUMBER, "i32"), type_number)
        )
        flags = f.binary("and", self._field(array, _FLAGS, "i32"), _CONTIGUOUS_AND_ALIGNED)
        for condition in (
            has_type,
            f.compare("ne", self._field(descriptor, _BYTE_ORDER, "i8"), ord(">")),
            f.compare("eq", flags, _CONTIGUOUS_AND_ALIGNED),
            f.compare("eq", self._field(array, _RANK, "i32"), len(argument.shape)),
        ):
            self._unless(condition, self.declined)
        dims = self._field(array, _DIMS)
        for axis, size in enumerate(argument.shape):
            name = sizes.symbol_name(size)
            if name and name not in known:
                known.add(name)
                frame.set(self.layout.words[name], f.load(dims, "i64", axis))
            else:
                self._unless(f.compare("eq", f.load(dims, "i64", axis), frame.size(size)), self.declined)
        frame.set(self.layout.words[Place("input", argument.position)], self._field(array, _DATA))

    def _is_long(self) -> Reg:
        if any(isinstance(each, Repeat | CallHost | CallRanks) for each in every_action(self.schedule.actions)):
            return constant("i1", 1)
        fed = set(sizes.symbols_in(size for argument in self.schedule.arguments for size in argument.shape))
        work: Size = sizes.total(self.emitter.work)
        # Nothing bounds a size that depends on data, so such a step counts as long.
        if not fed.issuperset(sizes.symbols_in([work])):
            return constant("i1", 1)
        return self.f.compare(
            "ugt",
            i64(self.frame.size(work if isinstance(work, sizes.Polynomial) else min(work, 2 * _LONG_WORK))),
            _LONG_WORK,
        )

    def _require_stack(self, byte_count: int) -> None:
        f = self.f
        floor = f.call_external("i64", "pthread_getspecific", f.load(self.binding, "i64", BindingWord.FLOOR_KEY))
        # Python measures a thread's stack before a guarded call.
        self._unless(f.binary("or", self.is_guarded, f.compare("ne", floor, 0)), self.declined)
        room = f.binary("sub", f.convert("ptrtoint", self.frame.pointer, "i64"), floor)
        is_short = f.compare("ult", room, byte_count)
        with f.when(is_short):
            message = f.module.data(stacks.too_small("run this step").encode() + b"\0")
            f.call_external("void", "PyErr_SetString", f.load(self.binding, "ptr", BindingWord.OVERFLOW), message)
        self._unless(f.binary("xor", is_short, 1), self.raised)

    def _fail_unless(self, condition: Reg, failure: int) -> None:
        self.frame.record_failure(failure)
        self._unless(condition, self.failed)

    def _reserve_arena(self) -> None:
        f, frame = self.f, self.frame
        size = min(self.schedule.arena_bytes, 1 << 60)
        self._fail_unless(
            f.call("i1", self.emitter.support.reserve, frame.cell(-1), size, constant("i1", 0)),
            self.schedule.arena_failure,
        )
        frame.set(FrameWord.ARENA, f.load(frame.cell(-1), "ptr"))

    def _descriptor(self, number: int) -> Reg:
        return self.f.load(self.binding, "ptr", len(BindingWord) + self.schedule.input_count + number)

    def _new_array(self, number: int, result: Result) -> Reg:
        f = self.f
        for axis, size in enumerate(result.shape):
            # Results are made before the step's own checks run, and those say better why a size is negative.
            extent = self.frame.size(size)
            f.store(extent if sizes.is_nonnegative(size) else f.max(extent, 0), self.dims, axis)
        descriptor = self._descriptor(number)
        f.call_external("void", "Py_IncRef", descriptor)
        array_type, rank = f.load(self.binding, "ptr", BindingWord.ARRAY_TYPE), constant("i32", len(result.shape))
        array = f.call_external(
            "ptr", abi.NEW_ARRAY, array_type, descriptor, rank, self.dims, NULL, NULL, constant("i32", 0), NULL
        )
        f.store(array, self.objects, number)
        self._fail_unless(f.compare("ne", array, NULL), result.failure)
        return self._field(array, _DATA)

    def _run(self, body: str, is_long: Reg) -> Reg:
        f, before = self.f, self.f.block
        with f.when(is_long):
            saved, inside = f.call_external("ptr", "PyEval_SaveThread"), f.block
        thread = f.phi((NULL, before), (saved, inside))
        mode = flush_denormals(f, self.target)
        self.frame.set(FrameWord.FLOAT_MODE, mode)
        status = f.call("i64", body, self.frame.pointer)
        restore_float_mode(f, self.target, mode)
        with f.when(is_long):
            f.call_external("void", "PyEval_RestoreThread", thread)
        return status

    def _complete(self, number: int, result: Result) -> None:
        f, source = self.f, self.frame.address(result.place)
        if not result.shape:
            scalar = f.call_external("ptr", abi.NEW_SCALAR, source, self._descriptor(number), NULL)
            f.store(scalar, self.objects, number)
            self._unless(f.compare("ne", scalar, NULL), self.raised)
        elif result.place != Place("output", result.position):
            f.copy(
                self._new_array(number, result),
                source,
                self.frame.size(sizes.product(result.shape) * result.element.bytes),
            )

    def _release_objects(self) -> None:
        with self.f.loop(0, len(self.schedule.results)) as loop:
            self.f.call_external("void", "Py_DecRef", self.f.load(self.objects, "ptr", loop.index))

    def _return_list(self) -> None:
        # Making a list can run the garbage collector, and so any Python code. By now the workspace is free.
        f, count = self.f, len(self.schedule.results)
        length = f.load(self.binding, "i64", BindingWord.LAYOUT_LENGTH)
        values = f.call_external("ptr", "PyList_New", length)
        self._unless(f.compare("ne", values, NULL), self.raised)
        f.store(f.load(self.binding, "ptr", BindingWord.NONE), self.objects, count)
        layout = f.offset(self.binding, "i64", len(BindingWord) + self.schedule.input_count + count)
        with f.loop(0, length) as loop:
            item = f.load(self.objects, "ptr", f.intrinsic("umin", f.load(layout, "i64", loop.index), count))
            f.call_external("void", "Py_IncRef", item)
            f.store(item, self._field(values, _LIST_ITEMS), loop.index)
        self._release_objects()
        f.ret(values)

    def _other_endings(self) -> None:
        f = self.f
        f.enter(self.declined)
        none = f.load(self.binding, "ptr", BindingWord.NONE)
        f.call_external("void", "Py_IncRef", none)
        f.ret(none)
        f.enter(self.failed)
        f.call_external("void", "PyErr_Clear")
        record = f.offset(self.frame.pointer, "i64", self.layout.record)
        call_with_record(f, f.load(self.binding, "ptr", BindingWord.FAIL), record, self.layout.record_length)
        f.jump(self.raised)
        f.enter(self.raised)
        self._release_objects()
        f.ret(NULL)
