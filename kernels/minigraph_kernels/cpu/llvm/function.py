"""Writes the instructions of one function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from minigraph_kernels.cpu.llvm.values import NULL, Index, Reg, constant, i64, like, type_text

if TYPE_CHECKING:
    from minigraph_kernels.cpu.llvm.module import Module

_PAGE = 4096
_BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "i128": 16, "half": 2, "float": 4, "double": 8, "ptr": 8}


@dataclass
class Iteration:
    """Inside a loop, `carried` holds this iteration's values: assign the next ones. After it, the final ones."""

    index: Index
    carried: list[Reg] = field(default_factory=list)


class Function:
    """The body of one function. It has no name until a module takes it, so that equal bodies are compiled once."""

    def __init__(self, module: Module, returns: str, parameters: Sequence[str]) -> None:
        self.module = module
        self.returns = returns
        self.parameters = [Reg(scalar, 1, f"%p{position}") for position, scalar in enumerate(parameters)]
        self.block = "entry"
        self._allocations: list[str] = []
        self.stack_bytes = 0
        self._lines: list[str] = []
        self._count = 0

    def text(self, name: str, linkage: str) -> str:
        body = "\n".join([*self._allocations, *self._lines])
        parameters = ", ".join(map(str, self.parameters))
        return f"define {linkage} {self.returns} @{name}({parameters}) #0 {{\nentry:\n{body}\n}}"

    def declaration(self, name: str) -> str:
        return f"declare {self.returns} @{name}({', '.join(each.type for each in self.parameters)})"

    @property
    def length(self) -> int:
        """In instructions."""
        return len(self._lines)

    def _fresh(self) -> int:
        self._count += 1
        return self._count

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def emit(self, scalar: str, lanes: int, instruction: str) -> Reg:
        name = f"%v{self._fresh()}"
        self._lines.append(f"{name} = {instruction}")
        return Reg(scalar, lanes, name)

    # Values

    def binary(self, opcode: str, left: Reg, right: Reg | float) -> Reg:
        return self.emit(left.scalar, left.lanes, f"{opcode} {left}, {like(left, right).text}")

    def compare(self, predicate: str, left: Reg, right: Reg | float) -> Reg:
        opcode = "fcmp" if left.is_float else "icmp"
        return self.emit("i1", left.lanes, f"{opcode} {predicate} {left}, {like(left, right).text}")

    def select(self, condition: Reg, chosen: Reg | float, otherwise: Reg | float) -> Reg:
        model = chosen if isinstance(chosen, Reg) else otherwise
        assert isinstance(model, Reg)
        # Without the hint, a scalar select in a loop becomes a branch, which data mispredicts.
        instruction = f"select {condition}, {like(model, chosen)}, {like(model, otherwise)}, !unpredictable !{{}}"
        return self.emit(model.scalar, model.lanes, instruction)

    def convert(self, opcode: str, value: Reg, scalar: str) -> Reg:
        return self.emit(scalar, value.lanes, f"{opcode} {value} to {type_text(scalar, value.lanes)}")

    def intrinsic(self, name: str, first: Reg, *rest: Reg | float) -> Reg:
        """Calls `llvm.NAME`, whose result and overloaded type are those of its first operand."""
        operands = ", ".join(str(like(first, operand)) for operand in (first, *rest))
        return self.emit(first.scalar, first.lanes, f"call {first.type} @llvm.{name}.{first.suffix}({operands})")

    def call(self, returns: str, callee: str | Reg, *arguments: Index) -> Reg:
        """Calls a function of this module, an intrinsic by its full name, or a pointer."""
        target = callee.text if isinstance(callee, Reg) else f"@{callee}"
        instruction = f"call {returns} {target}({', '.join(str(i64(argument)) for argument in arguments)})"
        if returns != "void":
            return self.emit(returns, 1, instruction)
        self.do(instruction)
        return NULL

    def call_external(self, returns: str, name: str, *arguments: Index) -> Reg:
        """Calls a function that is linked in later, such as one of the C library."""
        parameters = ", ".join(i64(argument).type for argument in arguments)
        self.module.declare(f"declare {returns} @{name}({parameters})")
        return self.call(returns, name, *arguments)

    # Lanes

    def shuffle(self, first: Reg, lanes: Sequence[int], second: Reg | None = None) -> Reg:
        mask = ", ".join(f"i32 {lane}" for lane in lanes)
        other = second or Reg(first.scalar, first.lanes, "poison")
        return self.emit(first.scalar, len(lanes), f"shufflevector {first}, {other}, <{len(lanes)} x i32> <{mask}>")

    def lane(self, vector: Reg, lane: int) -> Reg:
        return vector if vector.lanes == 1 else self.emit(vector.scalar, 1, f"extractelement {vector}, i32 {lane}")

    def from_lanes(self, scalars: Sequence[Reg]) -> Reg:
        if len(scalars) == 1:
            return scalars[0]
        vector = Reg(scalars[0].scalar, len(scalars), "poison")
        for lane, scalar in enumerate(scalars):
            vector = self.emit(vector.scalar, vector.lanes, f"insertelement {vector}, {scalar}, i32 {lane}")
        return vector

    def splat(self, value: Reg, lanes: int) -> Reg:
        if value.lanes == lanes:
            return value
        if not value.text.startswith("%"):
            return Reg(value.scalar, lanes, f"splat ({value})")
        vector = type_text(value.scalar, lanes)
        one = self.emit(value.scalar, lanes, f"insertelement {vector} poison, {value}, i32 0")
        return self.emit(value.scalar, lanes, f"shufflevector {one}, {vector} poison, <{lanes} x i32> zeroinitializer")

    def resize(self, value: Reg, lanes: int) -> Reg:
        """Drops the last lanes, or adds lanes that hold anything."""
        if value.lanes == 1 or value.lanes == lanes:
            return self.splat(value, lanes)
        if lanes == 1:
            return self.lane(value, 0)
        # Undefined lanes cost no shuffle, and freezing them keeps poison out of addresses and branches.
        wide = self.shuffle(value, [min(lane, value.lanes) for lane in range(lanes)])
        return wide if lanes < value.lanes else self.emit(wide.scalar, lanes, f"freeze {wide}")

    def zero_extend(self, value: Reg, lanes: int) -> Reg:
        """Adds lanes that hold zero, as a short load does at no cost."""
        if value.lanes == lanes:
            return value
        if value.lanes == 1:
            return self.emit(value.scalar, lanes, f"insertelement {constant(value.scalar, 0, lanes)}, {value}, i32 0")
        return self.shuffle(value, [min(lane, value.lanes) for lane in range(lanes)], like(value, 0))

    def lane_numbers(self, scalar: str, lanes: int) -> Reg:
        if lanes == 1:
            return constant(scalar, 0)
        return Reg(scalar, lanes, "<" + ", ".join(f"{scalar} {lane}" for lane in range(lanes)) + ">")

    # Memory. Only the alignment of one element is ever promised.

    def offset(self, pointer: Reg, scalar: str, index: Index) -> Reg:
        return pointer if index == 0 else self.emit("ptr", 1, f"getelementptr {scalar}, {pointer}, {i64(index)}")

    def load(self, pointer: Reg, scalar: str, index: Index = 0, lanes: int = 1) -> Reg:
        address = self.offset(pointer, scalar, index)
        return self.emit(scalar, lanes, f"load {type_text(scalar, lanes)}, {address}, align {min(_BYTES[scalar], 8)}")

    def load_masked(self, pointer: Reg, scalar: str, index: Index, count: int, lanes: int) -> Reg:
        """Reads the first `count` lanes. The others are zero."""
        blank, address = constant(scalar, 0, lanes), self.offset(pointer, scalar, index)
        mask = Reg("i1", lanes, "<" + ", ".join(f"i1 {int(lane < count)}" for lane in range(lanes)) + ">")
        operands = f"ptr align {_BYTES[scalar]} {address.text}, {mask}, {blank}"
        return self.emit(scalar, lanes, f"call {blank.type} @llvm.masked.load.{blank.suffix}.p0({operands})")

    def store(self, value: Index, pointer: Reg, index: Index = 0) -> None:
        stored = i64(value)
        self.do(f"store {stored}, {self.offset(pointer, stored.scalar, index)}, align {min(_BYTES[stored.scalar], 8)}")

    def stack(self, scalar: str, count: int) -> Reg:
        name = f"%v{self._fresh()}"
        self._allocations.append(f"{name} = alloca {scalar}, i64 {count}, align 64")
        self.stack_bytes += count * _BYTES[scalar]
        if count * _BYTES[scalar] >= _PAGE:
            # Using the frame at once keeps its set-up at the entry. Where LLVM sinks that past an early return, its
            # loop that probes the pages overwrites a live register.
            self._allocations.append(f"store volatile i8 0, ptr {name}")
        return Reg("ptr", 1, name)

    def copy(self, destination: Reg, source: Reg, byte_count: Index) -> None:
        self.call("void", "llvm.memmove.p0.p0.i64", destination, source, byte_count, constant("i1", 0))

    def clear(self, destination: Reg, byte_count: Index) -> None:
        self.call("void", "llvm.memset.p0.i64", destination, constant("i8", 0), byte_count, constant("i1", 0))

    # Indices

    def add(self, *terms: Index) -> Index:
        result: Index = sum(term for term in terms if isinstance(term, int))
        for term in terms:
            if isinstance(term, Reg):
                result = term if result == 0 else self.binary("add", term, result)
        return result

    def sub(self, left: Index, right: Index) -> Index:
        return self.add(left, -right) if isinstance(right, int) else self.binary("sub", i64(left), right)

    def mul(self, left: Index, right: Index) -> Index:
        if isinstance(right, Reg):
            return self.binary("mul", left, right) if isinstance(left, Reg) else self.mul(right, left)
        if isinstance(left, int):
            return left * right
        return 0 if right == 0 else left if right == 1 else self.binary("mul", left, right)

    def divmod(self, dividend: Index, divisor: Index) -> tuple[Index, Index]:
        """For a dividend that is not negative and a positive divisor."""
        if isinstance(dividend, int) and isinstance(divisor, int):
            return divmod(dividend, divisor)
        if divisor == 1:
            return dividend, 0
        quotient = self.binary("udiv", i64(dividend), divisor)
        return quotient, self.sub(dividend, self.mul(quotient, divisor))

    def ceildiv(self, dividend: Index, divisor: Index) -> Index:
        return self.divmod(self.add(dividend, divisor, -1), divisor)[0]

    def min(self, left: Index, right: Index) -> Index:
        both_static = isinstance(left, int) and isinstance(right, int)
        return min(left, right) if both_static else self.intrinsic("smin", i64(left), right)

    def max(self, left: Index, right: Index) -> Index:
        both_static = isinstance(left, int) and isinstance(right, int)
        return max(left, right) if both_static else self.intrinsic("smax", i64(left), right)

    # Control flow

    def new_block(self) -> str:
        return f"b{self._fresh()}"

    def enter(self, block: str) -> None:
        self._lines.append(f"{block}:")
        self.block = block

    def jump(self, block: str) -> None:
        self.do(f"br label %{block}")

    def branch(self, condition: Reg, taken: str, otherwise: str) -> None:
        self.do(f"br {condition}, label %{taken}, label %{otherwise}")

    def ret(self, value: Index | None = None) -> None:
        self.do("ret void" if value is None else f"ret {i64(value)}")

    def ret_if(self, condition: Reg, value: Index | None = None) -> None:
        leave, stay = self.new_block(), self.new_block()
        self.branch(condition, leave, stay)
        self.enter(leave)
        self.ret(value)
        self.enter(stay)

    def phi(self, *incoming: tuple[Reg, str]) -> Reg:
        model = incoming[0][0]
        edges = ", ".join(f"[{value.text}, %{block}]" for value, block in incoming)
        return self.emit(model.scalar, model.lanes, f"phi {model.type} {edges}")

    @contextmanager
    def when(self, condition: Reg, is_rare: bool = False) -> Iterator[None]:
        body, after = self.new_block(), self.new_block()
        self.branch(condition, body, after)
        self._lines[-1] += ', !prof !{!"branch_weights", i32 1, i32 100000}' if is_rare else ""
        self.enter(body)
        yield
        self.jump(after)
        self.enter(after)

    @contextmanager
    def repeat(self, condition: Callable[..., Reg], carried: Sequence[Reg]) -> Iterator[list[Reg]]:
        """Runs the body while a condition of the values holds. The body replaces them; after it, they are the last."""
        before, test, body, after = self.block, self.new_block(), self.new_block(), self.new_block()
        self.jump(test)
        self.enter(test)
        first_phi = len(self._lines)
        values = [self.emit(value.scalar, value.lanes, "") for value in carried]
        current = list(values)
        self.branch(condition(*current), body, after)
        self.enter(body)
        yield values
        self._complete_phis(first_phi, zip(carried, values), before)
        values[:] = current
        self.jump(test)
        self.enter(after)

    def _complete_phis(self, first_line: int, values: Iterable[tuple[Reg, Reg]], before: str) -> None:
        for line, (old, new) in enumerate(values, first_line):
            self._lines[line] += f"phi {old.type} [{old.text}, %{before}], [{new.text}, %{self.block}]"

    @contextmanager
    def loop(self, start: Index, stop: Index, step: Index = 1, carried: Sequence[Reg] = ()) -> Iterator[Iteration]:
        """Runs the body for each index of `range(start, stop, step)`, with a positive step."""
        static = isinstance(start, int) and isinstance(stop, int)
        if static and isinstance(step, int) and start < stop <= start + step:  # type: ignore[operator]
            yield Iteration(start, list(carried))
            return
        before, body, after = self.block, self.new_block(), self.new_block()
        self.branch(self.compare("slt", i64(start), stop), body, after)
        self.enter(body)
        initial = [i64(start), *carried]
        first_phi = len(self._lines)
        phis = [self.emit(value.scalar, value.lanes, "") for value in initial]
        state = Iteration(phis[0], phis[1:])
        yield state
        following = self.binary("add nsw", phis[0], step)
        latch = self.block
        self.branch(self.compare("slt", following, stop), body, after)
        self._complete_phis(first_phi, zip(initial, [following, *state.carried]), before)
        self.enter(after)
        state.carried = [self.phi((old, before), (new, latch)) for old, new in zip(carried, state.carried)]
