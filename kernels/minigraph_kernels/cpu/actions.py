"""Emits a schedule: straight-line code that calls the kernels, with native branches and loops."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph_kernels import sizes
from minigraph_kernels.cpu.abi import ExchangeStatus, JobWord, SiteWord
from minigraph_kernels.cpu.context import CYCLE, Context, Effort, Share, begin_kernel
from minigraph_kernels.cpu.forwarding import Registers, carried_scalars, is_scalar_run
from minigraph_kernels.cpu.frame import FAILURE, SUCCESS, Frame, FrameLayout, FrameWord
from minigraph_kernels.cpu.gemm import emit_gemm
from minigraph_kernels.cpu.gemm_packing import emit_pack
from minigraph_kernels.cpu.llvm import Function, Index, Module, Reg, constant, i64
from minigraph_kernels.cpu.loops import emit_loop
from minigraph_kernels.cpu.random_bits import emit_philox
from minigraph_kernels.cpu.sorting import emit_argsort
from minigraph_kernels.cpu.support import Support
from minigraph_kernels.cpu.target import Target, host_target, nanoseconds
from minigraph_kernels.descriptions import Argsort, Gemm, Kernel, Loop, Pack, Philox, Together
from minigraph_kernels.schedule import (
    Action,
    Branch,
    CallHost,
    CallRanks,
    FailUnless,
    LoadSize,
    Move,
    Place,
    Repeat,
    Reserve,
    Run,
    SetSizes,
    StartClock,
    StopClock,
)
from minigraph_kernels.sizes import Size

_ACTIONS_PER_FUNCTION = 48
"""LLVM's time grows faster than a function's size."""
_WORK_PER_ACTION = 10 * CYCLE
_WORK_BETWEEN_POLLS = 30_000_000 * CYCLE
_MOST_BYTES = float(1 << 48)


def emit_kernel(module: Module, target: Target, kernel: Kernel, buffer_count: int) -> tuple[str, Effort]:
    """Adds the kernel's function, which takes the symbols in the order of `sizes.symbols_of`."""
    context, task = begin_kernel(module, target, buffer_count, sizes.symbols_of(kernel))
    match kernel:
        case Together():
            effort = _emit_together(context, kernel, task)
        case Loop():
            effort = emit_loop(context, kernel, task)
        case Gemm():
            effort = emit_gemm(context, kernel, task)
        case Pack():
            effort = emit_pack(context, kernel, task)
        case Philox():
            effort = emit_philox(context, kernel, task)
        case Argsort():
            effort = emit_argsort(context, kernel, task)
    context.f.ret()
    return module.add(type(kernel).__name__.lower(), context.f), effort


def kernel_llvm(kernel: Kernel, buffer_count: int) -> str:
    """One kernel's LLVM text for this CPU, for people to read."""
    module = Module()
    emit_kernel(module, host_target(), kernel, buffer_count)
    return module.text()


def _emit_together(context: Context, kernel: Together, task: Share) -> Effort:
    f, count = context.f, kernel.count
    name, effort = emit_kernel(f.module, context.target, kernel.kernel, kernel.operands + kernel.results)
    rows = [[*(context.buffers[i] for i in kernel.buffers(copy)), *context.symbols.values()] for copy in range(count)]
    args = f.stack("i64", count * len(rows[0]))
    for position, word in enumerate(word for row in rows for word in row):
        f.store(word, args, position)
    pieces: Index = 1
    if effort.may_fork:
        # Each set is cut into the fewest pieces that the tasks can share evenly.
        pieces = task.among
        for divisor in (each for each in range(2, count + 1) if count % each == 0):
            fewer, rest = f.divmod(task.among, divisor)
            pieces = f.select(f.compare("eq", i64(rest), 0), i64(fewer), pieces)
    with f.loop(*task.of(f, f.mul(pieces, count))) as loop:
        copy, piece = f.divmod(loop.index, pieces)
        f.call("void", name, f.offset(args, "i64", f.mul(copy, len(rows[0]))), piece, pieces)
    return Effort(effort.work * count, count * (effort.units if effort.may_fork else 1), effort.grain)


class ScheduleEmitter:
    def __init__(self, module: Module, target: Target, layout: FrameLayout) -> None:
        self.module, self.target, self.layout = module, target, layout
        self.support = Support(module, target)
        self.work: list[Size] = []
        """Of each action emitted so far, counting a loop's body once."""
        self.may_fork = False
        self._kernels: dict[tuple[Kernel, int], tuple[str, Effort, list[str]]] = {}

    def function(self, actions: Sequence[Action]) -> str:
        """Adds `i64 (ptr frame)`, which returns a status."""
        f = Function(self.module, "i64", ["ptr"])
        self._sequence(Frame(f, self.layout, f.parameters[0]), actions)
        f.ret(SUCCESS)
        return self.module.add("part", f)

    def _sequence(self, frame: Frame, actions: Sequence[Action], registers: Registers | None = None) -> None:
        if len(actions) > _ACTIONS_PER_FUNCTION:
            length = max(_ACTIONS_PER_FUNCTION, -(-len(actions) // _ACTIONS_PER_FUNCTION))
            for start in range(0, len(actions), length):
                self._propagate(
                    frame.f, frame.f.call("i64", self.function(actions[start : start + length]), frame.pointer)
                )
            return
        words = (
            len(each.buffers) + len(self.layout.schedule.symbols)
            for each in actions
            if isinstance(each, Run | CallHost)
        )
        args = frame.f.stack("i64", 2 + max(words, default=0))
        for action in actions:
            self.work.append(_WORK_PER_ACTION)
            if registers and is_scalar_run(action):
                registers.run(action)
                continue
            self._action(frame, action, args)
            if registers:
                registers.pass_over(action)

    @staticmethod
    def _propagate(f: Function, status: Reg) -> None:
        f.ret_if(f.compare("ne", status, SUCCESS), status)

    def _action(self, frame: Frame, action: Action, args: Reg) -> None:
        f = frame.f
        match action:
            case Run():
                self._run(frame, action, args)
            case Move(destination, source, count):
                self.work.append(count * (CYCLE // 16))
                f.copy(frame.address(destination), frame.address(source), frame.size(count))
            case Reserve():
                self._reserve(frame, action)
            case LoadSize(symbol, source):
                frame.set(self.layout.words[symbol], f.min(f.max(f.load(frame.address(source), "i64"), 0), sizes.LIMIT))
            case SetSizes(values):
                for symbol, value in [(symbol, frame.size(size)) for symbol, size in values]:
                    frame.set(self.layout.words[symbol], value)
            case FailUnless(condition, failure, details):
                holds = (
                    self._flag(frame, condition)
                    if isinstance(condition, Place)
                    else f.compare("sge", i64(frame.size(condition)), 0)
                )
                self._fail_unless(frame, holds, failure, details)
            case CallHost(site, buffers):
                symbols = f.offset(frame.pointer, "i64", self.layout.first_symbol)
                self._fill(f, args, [site, symbols, *map(frame.address, buffers)])
                self._propagate(f, f.call("i64", self.support.call_host, frame.pointer, args, 2 + len(buffers)))
            case CallRanks():
                self._call_ranks(frame, action)
            case Branch(flag, if_true, if_false):
                blocks, after = (f.new_block(), f.new_block()), f.new_block()
                f.branch(self._flag(frame, flag), *blocks)
                for block, actions in zip(blocks, (if_true, if_false)):
                    f.enter(block)
                    self._sequence(frame, actions)
                    f.jump(after)
                f.enter(after)
            case Repeat():
                self._repeat(frame, action)
            case StartClock():
                frame.set(FrameWord.CLOCK, nanoseconds(f))
            case StopClock():
                self._stop_clock(frame, action)

    def _call_ranks(self, frame: Frame, call: CallRanks) -> None:
        f, table = frame.f, frame.address(call.table)
        row = f.offset(table, "i64", len(JobWord) + call.site * len(SiteWord))
        buffers = frame.address(call.source), frame.address(call.destination)
        status = f.call("i64", self.support.exchange, table, row, *buffers, *map(frame.size, (call.count, call.bytes)))
        with f.when(f.compare("ne", status, ExchangeStatus.DONE)):
            frame.record_failure(call.failure, [call.site, status])
            f.ret(FAILURE)
            f.enter(f.new_block())

    def _stop_clock(self, frame: Frame, action: StopClock) -> None:
        f, start = frame.f, frame.get(FrameWord.CLOCK, "i64")
        elapsed = f.sub(nanoseconds(f), start)
        row = f.offset(frame.address(action.table), "i64", action.row * (3 + len(action.amounts)))
        first = f.select(f.compare("eq", f.load(row, "i64"), 0), start, 0)
        for column, amount in enumerate([1, first, elapsed, *map(frame.size, action.amounts)]):
            f.store(f.add(f.load(row, "i64", column), amount), row, column)

    @staticmethod
    def _fill(f: Function, args: Reg, words: Sequence[Index]) -> None:
        for position, word in enumerate(words):
            f.store(word, args, position)

    @staticmethod
    def _flag(frame: Frame, place: Place) -> Reg:
        return frame.f.compare("ne", frame.f.load(frame.address(place), "i8"), 0)

    def _run(self, frame: Frame, run: Run, args: Reg) -> None:
        f, key = frame.f, (run.kernel, len(run.buffers))
        known = self._kernels.get(key)
        if known is None:
            known = self._kernels[key] = (*emit_kernel(self.module, self.target, *key), sizes.symbols_of(run.kernel))
        name, effort, symbols = known
        self.work.append(effort.work)
        self._fill(f, args, [*map(frame.address, run.buffers), *map(frame.symbol, symbols)])
        if effort.may_fork:
            self.may_fork = True
            amounts = frame.size(effort.work), frame.size(effort.units), effort.grain
            f.call("void", self.support.launch, frame.pointer, Reg("ptr", 1, f"@{name}"), args, *amounts)
        else:
            f.call("void", name, args, 0, 1)

    def _fail_unless(self, frame: Frame, holds: Reg, failure: int, details: Sequence[Place | Size] = ()) -> None:
        f = frame.f
        passed, failed = f.new_block(), f.new_block()
        f.branch(holds, passed, failed)
        f.enter(failed)
        words = [
            f.load(frame.address(each), "i64") if isinstance(each, Place) else frame.size(each) for each in details
        ]
        frame.record_failure(failure, words)
        f.ret(FAILURE)
        f.enter(passed)

    def _reserve(self, frame: Frame, action: Reserve) -> None:
        f = frame.f
        # In floating point, an absurd size cannot wrap around to a small one.
        count = constant("double", 1)
        for factor in action.factors:
            count = f.binary("fmul", count, f.convert("uitofp", i64(frame.size(factor)), "double"))
        self._fail_unless(frame, f.compare("olt", count, _MOST_BYTES), action.failure)
        arguments = frame.cell(action.cell), f.convert("fptosi", count, "i64"), constant("i1", action.keep_contents)
        self._fail_unless(frame, f.call("i1", self.support.reserve, *arguments), action.failure)

    def _repeat(self, frame: Frame, action: Repeat) -> None:
        f, registers = frame.f, Registers(frame, self.target)
        is_short = len(action.body) <= _ACTIONS_PER_FUNCTION
        carried = carried_scalars(action.body) if is_short else []
        with f.repeat(lambda *_: self._flag(frame, action.flag), [*map(registers.load, carried)]) as values:
            first, registers.known = len(self.work), dict(zip(carried, values))
            self._sequence(frame, action.body, registers if is_short else None)
            values[:] = [registers.known[scalar] for scalar in carried]
            work = min(sum(map(sizes.estimate, self.work[first:]), _WORK_PER_ACTION), _WORK_BETWEEN_POLLS)
            since_poll = i64(f.add(frame.get(FrameWord.WORK_SINCE_POLL, "i64"), max(work, _WORK_PER_ACTION)))
            frame.set(FrameWord.WORK_SINCE_POLL, since_poll)
            with f.when(f.compare("sge", since_poll, _WORK_BETWEEN_POLLS), is_rare=True):
                frame.set(FrameWord.WORK_SINCE_POLL, 0)
                self._propagate(f, f.call("i64", self.support.poll_signals, frame.pointer))
