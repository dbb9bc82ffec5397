"""Datasets that apply a function to the elements of another."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from minigraph.framework import errors
from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList
from minigraph.ops.core.hosting import boxed, invalid, require
from minigraph.runtime.data.origins import kept
from minigraph.runtime.data.running import Closure
from minigraph.runtime.data.sources import AUTOTUNE, Context, Cursor, Element, Source, dataset_op, pull, source_in
from minigraph.runtime.data.transforms import listed
from minigraph_kernels.cpu.pool import available_cpus

_RELEASE_THE_GIL = ("PyFunc", "EagerPyFunc", "ReadFile", "DecodeJpeg", "DecodeAndCropJpeg", "DecodePng", "DecodeImage")
"""Threads only slow down a function without an op whose type starts like one of these."""


def _results(cursor: Cursor, apply: Callable[[Element], Element | OpError]) -> Cursor:
    return (item if isinstance(item, OpError) else apply(item) for item in cursor)


def _results_from_threads(cursor: Cursor, apply: Callable[[Element], Element | OpError], threads: int) -> Cursor:
    pool = ThreadPoolExecutor(threads, "map")
    started = (item if isinstance(item, OpError) else pool.submit(apply, item) for item in cursor)
    pending: deque[Future[Element | OpError] | OpError] = deque(itertools.islice(started, threads - 1))
    try:
        while True:
            pending.extend(itertools.islice(started, 1))
            if not pending:
                return
            oldest = pending.popleft()
            yield oldest if isinstance(oldest, OpError) else oldest.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _until_out_of_range(cursor: Cursor) -> Cursor:
    """A function ends its dataset by raising `OutOfRangeError`."""
    return itertools.takewhile(lambda item: item.__class__ is not errors.OutOfRangeError, cursor)


@dataset_op("MapDataset")
def mapped(input_dataset: Source, captured: list[Array], *, f: Any = None, num_parallel_calls: int = 1) -> Source:
    closure = Closure(f, captured)
    require(num_parallel_calls > 0 or num_parallel_calls == AUTOTUNE, "num_parallel_calls must be greater than zero.")
    waits = any(op.type.startswith(_RELEASE_THE_GIL) for op in f.graph.get_operations())
    threads = 1 if not waits else available_cpus() if num_parallel_calls == AUTOTUNE else num_parallel_calls

    def elements(context: Context) -> Cursor:
        cursor, apply = input_dataset.open(context), closure.bind(context, may_end=True)
        results = _results(cursor, apply) if threads == 1 else _results_from_threads(cursor, apply, threads)
        return _until_out_of_range(results)

    return Source(elements, input_dataset.cardinality, is_map=True)


def _verdict(result: Element | OpError) -> bool | OpError:
    if isinstance(result, OpError):
        return result
    return invalid("The predicate must return a scalar bool.") if result[0].ndim else bool(result[0])


def _tested(source: Source, closure: Closure, stops: bool) -> Source:
    def elements(context: Context) -> Cursor:
        apply = closure.bind(context)
        for item in source.open(context):
            verdict = item if isinstance(item, OpError) else _verdict(apply(item))
            if verdict is not False:
                yield item if verdict is True else verdict
            elif stops:
                return

    return Source(elements)


@dataset_op("FilterDataset")
def filtered(input_dataset: Source, captured: list[Array], *, predicate: Any = None) -> Source:
    return _tested(input_dataset, Closure(predicate, captured), stops=False)


@dataset_op("TakeWhileDataset")
def take_while(input_dataset: Source, captured: list[Array], *, predicate: Any = None) -> Source:
    return _tested(input_dataset, Closure(predicate, captured), stops=True)


def _open_result(result: Element | OpError, context: Context) -> Cursor:
    return iter([result]) if isinstance(result, OpError) else source_in(result[0]).open(context)


@dataset_op("FlatMapDataset")
def flat_map(input_dataset: Source, captured: list[Array], *, f: Any = None) -> Source:
    closure = Closure(f, captured)

    def elements(context: Context) -> Cursor:
        for result in _results(input_dataset.open(context), closure.bind(context)):
            yield from _open_result(result, context)

    return Source(elements)


@dataset_op("InterleaveDataset")
def interleave(
    input_dataset: Source, captured: list[Array], cycle_length: int, block_length: int, *, f: Any = None
) -> Source:
    closure, length = Closure(f, captured), available_cpus() if cycle_length == AUTOTUNE else cycle_length
    require(length > 0, "`cycle_length` must be > 0")
    require(block_length > 0, "`block_length` must be > 0")

    def elements(context: Context) -> Cursor:
        results = _results(input_dataset.open(context), closure.bind(context))
        # None stands for a place in the cycle that gets the next dataset when its turn comes.
        cycle: deque[Cursor | None] = deque([None] * length)
        while cycle:
            cursor = cycle.popleft()
            if cursor is None:
                if (element := (yield from pull(results))) is None:
                    continue
                cursor = _open_result(element, context)
            given = 0
            for item in itertools.islice(cursor, block_length):
                given += 1
                yield item
            cycle.append(cursor if given == block_length else None)

    return Source(elements)


@dataset_op("ScanDataset", initial_state=TypeList("Tstate"))
def scan(input_dataset: Source, initial_state: list[Array], captured: list[Array], *, f: Any = None) -> Source:
    closure, initial = Closure(f, captured), kept(initial_state)

    def elements(context: Context) -> Cursor:
        apply = closure.bind(context)
        state: Element = initial
        for item in input_dataset.open(context):
            result = item if isinstance(item, OpError) else apply([*state, *item])
            if isinstance(result, OpError):
                yield result
            else:
                state = result[: len(initial)]
                yield result[len(initial) :]

    return Source(elements, input_dataset.cardinality)


def _closures(functions: tuple[Any, ...], captured: list[Array]) -> list[Closure]:
    values = iter(captured)
    return [Closure(each, [next(values) for _ in getattr(each, "captured", ())]) for each in functions or [None]]


def _raising(closure: Closure, context: Context) -> Callable[[Element], Element]:
    apply = closure.bind(context)

    def call(element: Element) -> Element:
        if isinstance(result := apply(element), OpError):
            raise result
        return result

    return call


@dataset_op("WindowsByKeyDataset")
def group_by_window(input_dataset: Source, captured: list[Array], *, functions: Any = None) -> Source:
    closures = _closures(functions, captured)

    def elements(context: Context) -> Cursor:
        key_of, size_of = (_raising(each, context) for each in closures[:2])
        reduce, cursor = closures[2].bind(context), input_dataset.open(context)
        groups: dict[int, tuple[Array, int, list[Element]]] = {}

        def flush(number: int) -> Cursor:
            key, _, members = groups.pop(number)
            return _open_result(reduce([key, boxed(listed(members))]), context)

        while (element := (yield from pull(cursor))) is not None:
            try:
                [key] = key_of(element)
                require(key.ndim == 0, "`key_func` must return a scalar int64.")
                if int(key) not in groups:
                    [size] = size_of([key])
                    require(size.ndim == 0 and int(size) > 0, f"Window size must be greater than zero, but got {size}.")
                    groups[int(key)] = key, int(size), []
            except OpError as error:
                yield error
                continue
            _, limit, members = groups[int(key)]
            members.append(element)
            if len(members) == limit:
                yield from flush(int(key))
        for number in sorted(groups):
            yield from flush(number)

    return Source(elements)


@dataset_op("ReductionsByKeyDataset")
def group_by_reducer(input_dataset: Source, captured: list[Array], *, functions: Any = None) -> Source:
    closures = _closures(functions, captured)

    def elements(context: Context) -> Cursor:
        key_of, start, reduce = (_raising(each, context) for each in closures[:3])
        cursor = input_dataset.open(context)
        states: dict[int, Element] = {}
        while (element := (yield from pull(cursor))) is not None:
            try:
                [key] = key_of(element)
                require(key.ndim == 0, "`key_func` must return a scalar int64.")
                states[int(key)] = reduce([*(states.get(int(key)) or start([key])), *element])
            except OpError as error:
                yield error
        yield from map(closures[3].bind(context), (states[key] for key in sorted(states)))

    return Source(elements)
