"""Lowers `While`.

The body is first lowered on the hope that nothing changes from one iteration to the next. Whatever does change gets a
wider form, and the body is lowered again, until every hope that is left comes true.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence

from minigraph.ir import Block, Element, Size, Type, Value, prim, primitives, sizes
from minigraph.ops.control.lowered import items
from minigraph.ops.control.lowered.branches import as_flag
from minigraph.ops.control.lowered.forms import (
    ABSENT,
    Array,
    ArrayForm,
    Form,
    RankMismatchError,
    Repeated,
    Rules,
    SameForm,
    assemble,
    blank_leaves,
    form_of,
    join,
    leaf_forms,
)
from minigraph.ops.control.lowered.regions import (
    Hoister,
    RegionBody,
    Things,
    Trace,
    set_slots,
    slot_values,
)
from minigraph.ops.control.lowered.trip_counts import is_increment, trip_count
from minigraph.ops.core import Lowered, lowering
from minigraph.ops.core.guesses import NeedsGuessError, guessed

Key = int | str
"""The position of a loop variable, or the key of a variable of the session."""

State = dict[Key, Lowered]
Axis = tuple[int, int]
"""An axis of one of the carried values."""

_RESIDUALS = Rules(is_complete=True)
_MOST_UNROLLED = 16


class _Attempt:
    """One lowering of the body. Axes that vary share a symbol if they start equal and `kinds` does not part them."""

    def __init__(self, initial: State, forms: Mapping[Key, Form | None], kinds: Mapping[Axis, Hashable]) -> None:
        self.forms, self.trace, self.prelude = forms, Trace(), Trace()
        with self.prelude.resumed():
            self.operands = self._leaves(initial)
        self.varying: dict[Axis, str] = {}
        symbols: dict[Hashable, str] = {}
        declared = [leaf for form in forms.values() for leaf in leaf_forms(form)]
        for position, (leaf, operand) in enumerate(zip(declared, self.operands)):
            shape = list(operand.shape)
            for axis in (axis for axis, size in enumerate(leaf.dims) if size is None):
                kind = (shape[axis], kinds.get((position, axis)))
                if kind not in symbols:
                    symbols[kind] = prim.current().new_symbol()
                self.varying[position, axis] = symbols[kind]
                shape[axis] = sizes.symbol(symbols[kind])
            self.trace.parameters.append(Value(operand.type.with_shape(shape)))
        self.trace.symbols += symbols.values()
        self.following: State = {}
        self.saved: Things = {}
        self.results: list[Value] = []

    def _leaves(self, state: State) -> list[Value]:
        return [leaf for key, form in self.forms.items() for leaf in items.leaves_of(state[key], form)]

    def state(self, leaves: Iterator[Value]) -> State:
        return {key: assemble(form, leaves) for key, form in self.forms.items()}

    def lower(self, condition: RegionBody, body: RegionBody) -> None:
        with self.trace.recording():
            variables = _enter(self.state(iter(self.trace.parameters)))
            results = body.lower(variables)
            variables = {position: results.pop(position) for position in body.parameters}
            self.again = as_flag(condition.lower(variables)[0], "The condition")
            self.following, self.saved = _state_with(variables), results

    def wider_forms(self, initial: State) -> dict[Key, Form | None]:
        """Raises `RankMismatchError` if no form can hold both a variable's initial value and its next."""
        hidden = self.trace.hidden_symbols()
        if not self.following.keys() <= initial.keys():
            raise RankMismatchError

        def widened(key: Key, form: Form | None) -> Form | None:
            if isinstance(form, SameForm) and self.following[key] is form.thing:
                return form
            narrow = form_of(initial[key]) if isinstance(form, SameForm) else form
            return join(narrow, form_of(self.following[key], hidden))

        return {key: widened(key, form) for key, form in self.forms.items()}

    def finish(self) -> dict[Axis, Hashable] | None:
        """Spells the next state. If axes that shared a symbol turn out to differ, returns what tells them apart."""
        with self.trace.resumed():
            self.results = self._leaves(self.following)
        kinds: dict[Axis, Hashable] = {
            (position, axis): (symbol, self.results[position].shape[axis])
            for (position, axis), symbol in self.varying.items()
        }
        return kinds if len(set(kinds.values())) > len(self.trace.symbols) else None

    def carry(self, initial: Value, type: Type) -> Value:
        """Adds a carried value. The caller appends its next value to `results`."""
        self.operands.append(initial)
        self.trace.parameters.append(Value(type))
        return self.trace.parameters[-1]

    def emit(self, flag: Value) -> Sequence[Value]:
        parameters = tuple(self.trace.parameters)
        loop = primitives.While(tuple(value.type for value in parameters), tuple(self.trace.symbols))
        block = Block(parameters, tuple(self.trace.nodes), (self.again, *self.results))
        return prim.current().add(loop, [flag, *self.operands], [block]).results


def _state_with(variables: Mapping[int, Lowered]) -> State:
    return {**variables, **{key: value for key, value in slot_values().items() if value}}  # type: ignore[dict-item]


def _enter(state: State) -> Things:
    """Gives the session's variables their values from `state`, and returns the loop variables."""
    set_slots({key: thing for key, thing in state.items() if isinstance(key, str)})
    return {key: thing for key, thing in state.items() if isinstance(key, int)}


def _converge(initial: State, condition: RegionBody, body: RegionBody) -> _Attempt:
    builder = prim.current()
    guards = dict(builder.guards)
    forms: dict[Key, Form | None] = {key: SameForm(thing) for key, thing in initial.items()}
    kinds: dict[Axis, Hashable] = {}
    while True:
        builder.guards = dict(guards)
        attempt = _Attempt(initial, forms, kinds)
        attempt.lower(condition, body)
        if attempt.trace.failure:
            # The attempt's forms hold the initial state, so the first iteration is sure to fail.
            attempt.again, attempt.results = prim.constant(False, Element.BOOL), list(attempt.operands)
            return attempt
        wider = attempt.wider_forms(initial)
        if wider != forms:
            forms, kinds = wider, {}
        elif finer := attempt.finish():
            kinds = finer
        else:
            return attempt


def _add_stacks(attempt: _Attempt, saved: Sequence[Lowered], trips: Size | None) -> list[ArrayForm]:
    """Makes the loop carry an array for each thing in `saved`, which gets an item in each iteration."""
    builder, trace = prim.current(), attempt.trace
    hidden = trace.hidden_symbols()

    def symbol() -> Size:
        trace.symbols.append(builder.new_symbol())
        return sizes.symbol(trace.symbols[-1])

    length = symbol() if trips is None else trips
    forms = [ArrayForm(_RESIDUALS, trips, form_of(thing, hidden)) for thing in saved]
    stacks = []
    for form in forms:
        declared = leaf_forms(ArrayForm(form.rules, length, form.item))
        types = [
            Type(leaf.element, tuple(symbol() if size is None else size for size in leaf.dims)) for leaf in declared
        ]
        stacks.append(assemble(form, map(attempt.carry, blank_leaves(form), types)))
    index = None if trips is None else attempt.carry(prim.zeros((), Element.I64), Type(Element.I64))
    with trace.resumed():
        for stack, thing, form in zip(stacks, saved, forms):
            assert isinstance(stack, Array)
            pushed = items.append(stack, thing) if index is None else items.put(stack, prim.size_of(index), thing)
            attempt.results += items.leaves_of(pushed, form)
        attempt.results += [] if index is None else [index + 1]
    return forms


def lower_while(inputs: Sequence[Lowered], bodies: Sequence[RegionBody]) -> Things:
    """Iterations that change a rank, or initialize a variable, cannot share a body. They go before the loop."""
    condition, body = bodies
    variables, state = dict(zip(body.parameters, inputs)), lowering()
    name, origin = state.op_name, prim.current().origin
    for iteration in range(_MOST_UNROLLED):
        key = f"condition({name}:{iteration})"
        flag = as_flag(condition.lower(variables)[0], "The condition")
        flag = guessed(flag, key, state.guesses[key]) if key in state.guesses else flag
        if (known := prim.known(flag)) is not None and not known:
            return dict.fromkeys(body.results, ABSENT) | variables
        try:
            attempt = _converge(_state_with(variables), condition, body)
        except RankMismatchError:
            if len(body.results) > len(variables):
                break
        else:
            return _emit_loop(attempt, flag, variables, body)
        if known is None:
            raise NeedsGuessError(flag, "the condition of a loop that changes a rank", [key])
        variables = body.lower(variables)
    message = "A loop cannot keep changing the rank of a variable, nor change it at all if it has a gradient."
    raise prim.StepFailure("UnimplementedError", message, origin)


def _emit_loop(attempt: _Attempt, flag: Value, variables: Things, body: RegionBody) -> Things:
    builder = prim.current()
    outputs: Things = dict.fromkeys(body.results, ABSENT) | variables
    builder.nodes += attempt.prelude.nodes
    hoist = Hoister(attempt.trace, computes=True)
    counters = {
        following: start
        for following, parameter, start in zip(attempt.results, attempt.trace.parameters, attempt.operands)
        if is_increment(following, parameter)
    }
    trips = trip_count(flag, attempt.again, counters, hoist) if attempt.saved else None
    invariants = {thing: hoist(thing) for thing in attempt.saved.values()}
    changing = [thing for thing, outside in invariants.items() if outside is None]
    stack_forms = _add_stacks(attempt, changing, None if trips is None else prim.size_of(trips)) if changing else []
    leaves = iter(attempt.emit(flag))
    outputs |= _enter(attempt.state(leaves))
    stacks = {thing: assemble(form, leaves) for thing, form in zip(changing, stack_forms)}
    for position, thing in attempt.saved.items():
        outputs[position] = stacks.get(thing) or Repeated(invariants[thing] or ABSENT)
    for position in variables:
        # Where the count is known before the loop runs, it is known to the loop's gradient too.
        if trips and (start := counters.get(attempt.following[position])):  # type: ignore[arg-type]
            outputs[position] = start + prim.convert(trips, start.element)
    return outputs
