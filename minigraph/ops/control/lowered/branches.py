"""Lowers `If`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from minigraph.ir import Block, Size, Type, Value, prim, primitives, sizes
from minigraph.ops.control.lowered.forms import (
    ABSENT,
    Form,
    RankMismatchError,
    SameForm,
    assemble,
    form_of,
    join,
    leaf_forms,
)
from minigraph.ops.control.lowered.items import leaves_of
from minigraph.ops.control.lowered.regions import (
    Hoister,
    RegionBody,
    SlotValues,
    Things,
    Trace,
    are_equal,
    set_slots,
    slot_values,
)
from minigraph.ops.core import Deferred, Lowered, lowering, read
from minigraph.ops.core.guesses import NeedsGuessError, input_key


@dataclass
class _Undecided(Deferred):
    """A result whose rank depends on the branch. That is no trouble as long as it is only waited for."""

    predicate: Value
    key: str

    def read(self) -> Value:
        what = "the predicate of a cond whose branches differ in rank, or in the variables that they give or initialize"
        raise NeedsGuessError(self.predicate, what, [self.key])


class _Branch:
    """`outcome` has the results by position, and the variables that it wrote by key."""

    def __init__(self, body: RegionBody, before: SlotValues) -> None:
        self.trace = Trace()
        self.outcome: dict[int | str, Lowered] = {}
        with self.trace.recording():
            results = body.lower({})
            written = {key: read(new) for key, new in slot_values().items() if new and new is not before.get(key)}
            self.outcome = {**results, **written}  # type: ignore[dict-item]
        self.hoist = Hoister(self.trace, computes=False)
        self.hidden = self.trace.hidden_symbols()
        self._before = before

    def get(self, key: int | str) -> Lowered:
        unwritten = self._before.get(key) if isinstance(key, str) and not self.trace.failure else None
        return self.outcome.get(key, unwritten or ABSENT)


def as_flag(thing: Lowered, what: str) -> Value:
    value = read(thing)
    if value.rank:
        prim.fail("{} must be a scalar, but has shape {}", what, value.shape)
    return value


def lower_if(inputs: Sequence[Lowered], bodies: Sequence[RegionBody]) -> Things:
    predicate = as_flag(inputs[0], "The predicate")
    positions = sorted({position for body in bodies for position in body.results})
    known = prim.known(predicate)
    if known is not None:
        return dict.fromkeys(positions, ABSENT) | bodies[0 if known else 1].lower({})
    before, undecided = slot_values(), _Undecided(predicate, input_key(lowering().op_name, 0))
    branches = [_Branch(body, before) for body in bodies]
    if branches[0].trace.failure and branches[1].trace.failure:
        # Which of the two faults the step has, or whether a wrong guess ends it first, still depends on the run.
        _emit(predicate, branches, {})
        raise branches[0].trace.failure
    written = list(dict.fromkeys(key for branch in branches for key in branch.outcome if isinstance(key, str)))
    # Whether a variable has a value is settled when a step is compiled, so then the branch must be too.
    if any(branch.get(key) is ABSENT and not branch.trace.failure for key in written for branch in branches):
        undecided.read()
    keys: list[int | str] = [*positions, *written]
    forms = {key: _common_form(branches, key, undecided) for key in keys}
    leaves = iter(_emit(predicate, branches, forms))
    joined = {key: assemble(form, leaves) for key, form in forms.items()}
    set_slots(before | {key: read(joined[key]) for key in written})
    return {position: joined[position] for position in positions}


def _common_form(branches: Sequence[_Branch], key: int | str, undecided: _Undecided) -> Form | None:
    things = [branch.get(key) for branch in branches]
    outside = [branch.hoist(thing) for branch, thing in zip(branches, things) if thing is not ABSENT]
    if outside and outside[0] is not None and are_equal(outside[0], outside[-1]):
        return SameForm(outside[0])
    if inner := next((thing for thing in things if isinstance(thing, _Undecided)), None):
        return SameForm(inner)
    forms = [form_of(thing, branch.hidden) for branch, thing in zip(branches, things)]
    if all(isinstance(form, SameForm) for form in forms):
        undecided.read()
    try:
        return join(*forms)
    except RankMismatchError:
        return SameForm(undecided)


def _emit(predicate: Value, branches: Sequence[_Branch], forms: dict[int | str, Form | None]) -> Sequence[Value]:
    builder = prim.current()
    blocks = []
    for branch in branches:
        with branch.trace.resumed():
            results = tuple(leaf for key, form in forms.items() for leaf in leaves_of(branch.get(key), form))
        blocks.append(Block((), tuple(branch.trace.nodes), results))
    symbols: dict[tuple[Size, Size], str] = {}

    def joined(declared: Size | None, if_true: Size, if_false: Size) -> Size:
        if declared is None and (if_true, if_false) not in symbols:
            symbols[if_true, if_false] = builder.new_symbol()
        return sizes.symbol(symbols[if_true, if_false]) if declared is None else declared

    declared = [leaf for form in forms.values() for leaf in leaf_forms(form)]
    types = tuple(
        Type(leaf.element, tuple(map(joined, leaf.dims, a.shape, b.shape)))
        for leaf, a, b in zip(declared, blocks[0].results, blocks[1].results)
    )
    return builder.add(primitives.If(types, tuple(symbols.values())), [predicate], blocks).results
