"""Everything a session keeps for one set of fetches and feeds: its graph, and a step for each kind of input seen."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from minigraph.framework import job
from minigraph.ir import Element, Program, Type, Value, prim
from minigraph.ir.scalars import Array
from minigraph.ops.core import OPS, State
from minigraph.ops.core.guesses import Guesses, NeedsGuessError
from minigraph.ops.random.generator import seeded_by
from minigraph.passes import StepGraph, StepSignature
from minigraph.runtime.compilations import Compilation, reason_to_compile
from minigraph.runtime.compiler import Compiler
from minigraph.runtime.engines import is_worth_compiling
from minigraph.runtime.guessing import Journal
from minigraph.runtime.ranks import expect_same_inputs
from minigraph.runtime.steps import Step
from minigraph.runtime.storage import Claim
from minigraph.runtime.variants import Coverage, Shapes, generalize

_MOST_VERSIONS = 32
_MOST_REMEMBERED_SHAPES = 1024
_MOST_REMEMBERED_BUILDS = 64


@dataclass
class _Family:
    """The versions of a step for inputs that differ in nothing but sizes."""

    history: list[Shapes] = field(default_factory=list)
    versions: list[tuple[Coverage, Step]] = field(default_factory=list)


class Plan:
    def __init__(self, compiler: Compiler, graph: StepGraph) -> None:
        self.graph = graph
        self.is_compiled = compiler.emit is not None and is_worth_compiling(graph)
        self._compiler = compiler
        self._storage = compiler.storage
        self._states: dict[str, State] = {}
        for op in graph.every_op():
            if op.type in OPS and (declare := OPS[op.type].state):
                state = declare(op.name, op.attrs)
                self._states[state.key] = state
        self._layouts = {} if graph.placement.rank is None else graph.placement.variables
        self._constant_feeds: set[str] = set()
        self._guesses: Guesses = {}
        self._guesses_of: WeakKeyDictionary[Step, Guesses] = WeakKeyDictionary()
        self._families: dict[Hashable, _Family] = {}
        self._recent: dict[Hashable, Step] = {}
        self._recent_layout = -1
        self._lock = threading.RLock()
        self._built: deque[tuple[StepSignature, float]] = deque(maxlen=_MOST_REMEMBERED_BUILDS)
        self._build_count = 0

    @property
    def state_keys(self) -> frozenset[str]:
        return frozenset(self._states)

    def compilations(self) -> list[Compilation]:
        """The latest versions of the step, each with its reason."""
        with self._lock:
            built, is_whole = list(self._built), self._build_count == len(self._built)
        pairs = zip([None, *(signature for signature, _ in built)], built)
        return [Compilation(reason_to_compile(old, new), seconds) for old, (new, seconds) in pairs if old or is_whole]

    def for_compiler(self, compiler: Compiler) -> Plan:
        """A plan without steps, that knows what this one has learned of sizes, ranks and axes."""
        plan = Plan(compiler, self.graph)
        with self._lock:
            plan._constant_feeds, plan._guesses = set(self._constant_feeds), self._guesses
            plan._families = {kind: _Family(list(family.history)) for kind, family in self._families.items()}
        return plan

    def run(self, feeds: Mapping[str, Array]) -> tuple[Step, list[Any]]:
        storage, journal = self._storage, None
        while True:
            layout = storage.layout
            step = self._step(feeds) if journal is None else self._corrected_step(feeds, journal)
            if step.has_exchanges and self.graph.placement.rank is not None and not storage.is_compared:
                expect_same_inputs(step, feeds)
            claim = Claim(step.uses, step.writes)
            if self._guesses:
                journal = journal or Journal()
                claim = journal.begin(claim, self._guesses_of[step])
            try:
                storage.acquire(claim)
                # While this call waited, another may have changed the shapes that the step was chosen for.
                if storage.layout == layout:
                    results = step.run(feeds, claim)
                    break
            except prim.StepFailure as failure:
                if journal is None:
                    raise
                journal.correct(failure)
            finally:
                storage.release(claim)
        for finish in claim.afterwards:
            finish()
        return step, results

    def _corrected_step(self, feeds: Mapping[str, Array], journal: Journal) -> Step:
        with self._lock:
            self._guesses = {**self._guesses, **journal.guesses}
            return self._step(feeds)

    @property
    def takes_any_values(self) -> bool:
        """Whether the choice of a step depends on the feeds' shapes alone."""
        return not (self._constant_feeds or self._guesses)

    def _step(self, feeds: Mapping[str, Array]) -> Step:
        key = (*[feeds[name].shape for name in sorted(feeds)], self._constant_values(feeds))
        step = self._recent.get(key) if self._recent_layout == self._storage.layout else None
        if step is None:
            with self._lock:
                self._create_state()
                layout = self._storage.layout
                if self._recent_layout != layout or len(self._recent) > _MOST_REMEMBERED_SHAPES:
                    self._recent, self._recent_layout = {}, layout
                step = self._find_or_build(feeds)
                self._recent[(*key[:-1], self._constant_values(feeds))] = step
        return step

    def _constant_values(self, feeds: Mapping[str, Array]) -> Hashable:
        return (*(repr(feeds[name].tolist()) for name in sorted(self._constant_feeds)), *self._guesses.items())

    def _create_state(self) -> None:
        for key, state in self._states.items():
            if state.initial and key not in self._storage.arrays:
                with seeded_by(None if self.graph.placement.rank is None else job.join().shared_seed):
                    self._storage.put(key, state.initial())
            layout = self._layouts.get(key)
            split = layout and [axis and axis.parts for axis in layout.sharding]
            if self._storage.splits.setdefault(key, split) != split:
                message = f"The sharding of {key} changed after this session first used it. Annotate it before that."
                raise prim.StepFailure("FailedPreconditionError", message, (key,))

    def _inputs(self, feeds: Mapping[str, Array]) -> tuple[dict[str, Array], Shapes, _Family]:
        stored = {key: self._storage.arrays[key] for key in self._states if key in self._storage.arrays}
        arrays = [*(feeds[str(feed)] for feed in self.graph.feeds), *stored.values()]
        kind = (tuple(stored), tuple((array.ndim, array.dtype) for array in arrays), self._constant_values(feeds))
        if kind not in self._families and len(self._families) >= _MOST_VERSIONS:
            del self._families[next(iter(self._families))]
        shapes = [array.shape for array in arrays[: len(self.graph.feeds)]]
        shapes += (self._layouts[key].shape if key in self._layouts else stored[key].shape for key in stored)
        return stored, tuple(shapes), self._families.setdefault(kind, _Family())

    def signature(self, feeds: Mapping[str, Array]) -> StepSignature:
        """What a step built now for these feeds would be lowered for."""
        self._create_state()
        stored, shapes, family = self._inputs(feeds)
        general, hints = generalize([*family.history, shapes])
        fed = {feed: feeds[str(feed)] for feed in self.graph.feeds}
        types = [
            Type(Element.of(array.dtype), shape) for array, shape in zip([*fed.values(), *stored.values()], general)
        ]
        constants = {feed: array.copy() for feed, array in fed.items() if str(feed) in self._constant_feeds}
        return StepSignature(
            dict(zip(fed, types)), dict(zip(stored, types[len(fed) :])), hints, constants, self._guesses
        )

    def _find_or_build(self, feeds: Mapping[str, Array]) -> Step:
        while True:
            _, shapes, family = self._inputs(feeds)
            for coverage, step in family.versions:
                if coverage.accepts(shapes):
                    return step
            signature, began = self.signature(feeds), time.perf_counter()
            try:
                step = self._compiler.build(self.graph, signature, self.is_compiled)
            except prim.NotStaticError as error:
                self.make_constant(error)
                continue
            general = [type.shape for type in (*signature.feeds.values(), *signature.stored.values())]
            self._built.append((signature, time.perf_counter() - began))
            self._build_count += 1
            self._guesses_of[step] = signature.guesses
            family.history.append(shapes)
            family.versions = [*family.versions[1 - _MOST_VERSIONS :], (Coverage(general, step.guards), step)]
            return step

    def program_stages(self, feeds: Mapping[str, Array]) -> list[tuple[str, Program]]:
        """The program after each pass, as a step built now for these feeds would have it."""
        with self._lock:
            while True:
                try:
                    return list(self._compiler.program_stages(self.graph, self.signature(feeds), self.is_compiled))
                except prim.NotStaticError as error:
                    self.make_constant(error)

    def make_constant(self, error: prim.NotStaticError) -> None:
        """From now on, compiles in an axis or a rank: by guessing it, or through the feeds that it depends on."""
        behind = _parameters_behind(error.value)
        names = {str(feed) for feed in self.graph.feeds} & behind
        keys = [key for key in error.keys if key not in self._guesses] if isinstance(error, NeedsGuessError) else []
        # A computed flag or rank may be the same for many fed values, each of which would cost a compilation.
        is_axis = error.value.element.numpy.kind == "i" and all(
            self.graph.describe(feed)[0].is_integer for feed in self.graph.feeds if str(feed) in names
        )
        is_fed = names == behind and not names <= self._constant_feeds and (is_axis or error.value.node is None)
        if keys and not is_fed:
            self._guesses = {**self._guesses, **dict.fromkeys(keys)}
        elif names <= self._constant_feeds:
            message = f"Cannot compile this step: {error.what} must follow from constants, shapes and feeds alone."
            raise prim.StepFailure("UnimplementedError", message, error.origin) from None
        else:
            self._constant_feeds |= names


def _parameters_behind(value: Value) -> set[str | None]:
    seen, pending = {value}, [value]
    while pending:
        node = pending.pop().node
        fresh = set(node.inputs if node else ()) - seen
        seen |= fresh
        pending += fresh
    return {each.name for each in seen if each.node is None}
