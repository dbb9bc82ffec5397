"""Finding ops and tensors: by name, by a test, or by walking along edges. Results have no repeats."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from minigraph.framework import Graph, Operation, Tensor


def _listed(given: Any, kind: type, other: type, skips_other: bool, check_graph: bool) -> list[Any]:
    items = [given] if isinstance(given, Tensor | Operation) or not isinstance(given, Iterable) else list(given)
    for item in items:
        if not isinstance(item, (kind, other) if skips_other else kind):
            raise TypeError(f"Expected a tf.{kind.__name__}, got: {type(item)}")
    if check_graph and len({item.graph for item in items}) > 1:
        raise ValueError("Operations and tensors must belong to the same graph.")
    return [item for item in items if isinstance(item, kind)]


def make_list_of_op(ops: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ts: bool = False) -> list[Any]:
    """A list, from one op, several, or a graph."""
    if allow_graph and isinstance(ops, Graph):
        return ops.get_operations()
    return _listed(getattr(ops, "ops", ops), Operation, Tensor, ignore_ts, check_graph)


def make_list_of_t(ts: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ops: bool = False) -> list[Any]:
    """A list, from one tensor, several, or a graph."""
    if allow_graph and isinstance(ts, Graph):
        return get_tensors(ts)
    return _listed(ts, Tensor, Operation, ignore_ops, check_graph)


def distinct(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))


def get_tensors(graph: Graph) -> list[Tensor]:
    """The outputs of all the graph's ops."""
    return [tensor for op in graph.get_operations() for tensor in op.outputs]


def get_generating_ops(ts: Any) -> list[Operation]:
    """The op of each tensor."""
    return [tensor.op for tensor in make_list_of_t(ts, allow_graph=False)]


def get_consuming_ops(ts: Any) -> list[Operation]:
    """The ops that take any of the tensors."""
    return distinct(op for tensor in make_list_of_t(ts, allow_graph=False) for op in tensor.consumers())


def filter_ops(ops: Any, positive_filter: Any) -> list[Operation]:
    """The ops that pass a test, which may be True."""
    return [op for op in make_list_of_op(ops) if positive_filter is True or positive_filter(op)]


def filter_ts(ops: Any, positive_filter: Any) -> list[Tensor]:
    """The inputs and outputs of the ops that pass a test, which may be True."""
    listed = make_list_of_op(ops)
    tensors = distinct([*(x for op in listed for x in op.inputs), *(y for op in listed for y in op.outputs)])
    return [tensor for tensor in tensors if positive_filter is True or positive_filter(tensor)]


def filter_ops_from_regex(ops: Any, regex: Any) -> list[Operation]:
    """The ops in whose name the pattern occurs."""
    return filter_ops(ops, lambda op: re.search(regex, op.name))


def filter_ts_from_regex(ops: Any, regex: Any) -> list[Tensor]:
    """The inputs and outputs of the ops, if the pattern occurs in their name."""
    return filter_ts(ops, lambda tensor: re.search(regex, tensor.name))


def get_name_scope_ops(ops: Any, scope: str) -> list[Operation]:
    """The ops that are named `scope`, or lie within it."""
    return filter_ops_from_regex(ops, f"^{scope.removesuffix('/')}(/.*)?$")


class ControlOutputs:
    """For each op of a graph, those that have it as a control input."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.update()

    def update(self) -> ControlOutputs:
        """Looks at the graph again."""
        self._outputs: defaultdict[Operation, list[Operation]] = defaultdict(list)
        for op in self.graph.get_operations():
            for source in op.control_inputs:
                self._outputs[source].append(op)
        return self

    def get(self, op: Operation) -> list[Operation]:
        """The ops that wait for `op`."""
        return self._outputs.get(op, [])

    def get_all(self) -> dict[Operation, list[Operation]]:
        """The same for every op that any waits for."""
        return dict(self._outputs)


def _walk(
    seeds: list[Operation], inclusive: bool, within: Any, test: Any, near: Callable[[Operation], list[Operation]]
) -> list[Operation]:
    allowed = set(make_list_of_op(within)) if within else None
    seeds = distinct(op for op in seeds if allowed is None or op in allowed)
    found, seen = list(seeds), set(seeds)
    for op in found:  # It grows meanwhile.
        for other in near(op):
            if other not in seen and (allowed is None or other in allowed) and (test is None or test(other)):
                seen.add(other)
                found.append(other)
    return found if inclusive else found[len(seeds) :]


def _seeds(given: Any, of_tensors: Callable[[Any], list[Operation]]) -> list[Operation]:
    items = [given] if isinstance(given, Tensor | Operation) else list(given)
    return of_tensors(items) if items and isinstance(items[0], Tensor) else make_list_of_op(items)


def get_forward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_outputs: ControlOutputs | None = None,
) -> list[Operation]:
    """The ops that depend on the seeds. A tensor as a seed stands for its consumers."""
    stops = set(make_list_of_t(stop_at_ts))

    def later(op: Operation) -> list[Operation]:
        waiting = control_outputs.get(op) if control_outputs else []
        return [*(other for y in op.outputs if y not in stops for other in y.consumers()), *waiting]

    return _walk(_seeds(seed_ops, get_consuming_ops), inclusive, within_ops, within_ops_fn, later)


def get_backward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_inputs: bool = False,
) -> list[Operation]:
    """The ops on which the seeds depend. A tensor as a seed stands for its op."""
    stops = set(make_list_of_t(stop_at_ts))

    def earlier(op: Operation) -> list[Operation]:
        return [*(x.op for x in op.inputs if x not in stops), *(op.control_inputs if control_inputs else ())]

    return _walk(_seeds(seed_ops, get_generating_ops), inclusive, within_ops, within_ops_fn, earlier)


def _of_both_walks(combine: Callable[[list[Operation], list[Operation]], list[Operation]], summary: str) -> Any:
    def walks(
        forward_seed_ops: Any,
        backward_seed_ops: Any,
        forward_inclusive: bool = True,
        backward_inclusive: bool = True,
        within_ops: Any = None,
        within_ops_fn: Any = None,
        control_inputs: bool = False,
        control_outputs: ControlOutputs | None = None,
        control_ios: ControlOutputs | None = None,
    ) -> list[Operation]:
        limits = within_ops, within_ops_fn, ()
        return combine(
            get_forward_walk_ops(forward_seed_ops, forward_inclusive, *limits, control_ios or control_outputs),
            get_backward_walk_ops(backward_seed_ops, backward_inclusive, *limits, bool(control_ios or control_inputs)),
        )

    walks.__doc__ = summary
    return walks


get_walks_intersection_ops = _of_both_walks(
    lambda forward, backward: [*filter(set(backward).__contains__, forward)], "The ops that both walks reach."
)
get_walks_union_ops = _of_both_walks(
    lambda forward, backward: distinct(forward + backward), "The ops that either walk reaches."
)


def _select(args: Any, kind: type, search: Any, graph: Graph | None, positive_filter: Any) -> list[Any]:
    found = []
    for arg in args:
        if not isinstance(arg, str | re.Pattern):
            found += _listed(arg, kind, Tensor if kind is Operation else Operation, True, True)
        elif graph is None:
            raise ValueError("Use the keyword argument 'graph' to use regex.")
        else:
            found += search(graph, arg)
    return [each for each in distinct(found) if positive_filter is None or positive_filter(each)]


def select_ops(*args: Any, graph: Graph | None = None, positive_filter: Any = None) -> list[Operation]:
    """The ops among the arguments, and those of `graph` that any pattern among them finds."""
    return _select(args, Operation, filter_ops_from_regex, graph, positive_filter)


def select_ts(*args: Any, graph: Graph | None = None, positive_filter: Any = None) -> list[Tensor]:
    """The tensors among the arguments, and those of `graph` that any pattern among them finds."""
    return _select(args, Tensor, filter_ts_from_regex, graph, positive_filter)
