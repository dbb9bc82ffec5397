"""`cond`, `case` and `switch_case`."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import dtypes, nest
from minigraph.framework.conversion import constant, convert
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.modes import executing_eagerly
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region
from minigraph.framework.scopes import control_dependencies, name_scope
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.basic import group, identity
from minigraph.ops.control.owners import add_if, set_result
from minigraph.ops.control.structures import Leaf, as_leaf, kind, parts, rebuilt
from minigraph.ops.control.tensor_array import TensorArray
from minigraph.ops.core import op

Branch = Callable[[], Any]


def as_predicate(value: Any, what: str) -> Tensor:
    tensor = convert(value)
    if tensor.dtype.base_dtype is not dtypes.bool:
        raise TypeError(f"{what} has type {tensor.dtype.name} that does not match expected type of bool.")
    if tensor.shape.rank not in (None, 0):
        raise ValueError(f"Shape must be rank 0 but is rank {tensor.shape.rank} for {what.lower()}, {tensor.name}.")
    return tensor


def _branch_function(function: Branch | None, old_spelling: Branch | None, name: str) -> Branch:
    if function is not None and old_spelling is not None:
        raise TypeError(f"cond(): {name} and its old spelling may not be set simultaneously.")
    function = old_spelling if function is None else function
    if function is None:
        raise TypeError(f"cond(): {name} argument required")
    if not callable(function):
        raise TypeError(f"{name} must be callable.")
    return function


def _unpacked(result: Any) -> Any:
    return result[0] if type(result) in (list, tuple) and len(result) == 1 else result


def _build_branch(function: Branch, is_true: bool, strict: bool) -> tuple[Region, Any]:
    def leaf(value: Any) -> Leaf:
        if not isinstance(value, Operation):
            return as_leaf(value)
        with control_dependencies([value]):
            return constant(is_true, name="control_dependency")

    graph = get_default_graph()
    region = graph.new_region("then" if is_true else "else")
    with graph.inside(region):
        result = function()
        if result is None:
            raise ValueError(f"{'true_fn' if is_true else 'false_fn'} must have a return value.")
        return region, nest.map_structure(leaf, result if strict else _unpacked(result))


def _with_common_index_type(region: Region, leaf: Leaf, other: Leaf) -> Leaf:
    if not (isinstance(leaf, IndexedSlices) and isinstance(other, IndexedSlices)):
        return leaf
    with get_default_graph().inside(region):
        indices, shape = convert(leaf.indices), leaf.dense_shape
        if indices.dtype is not convert(other.indices).dtype:
            indices = maths.cast(indices, dtypes.int64)
        return IndexedSlices(leaf.values, indices, None if other.dense_shape is None else shape)


def cond(
    pred: Any,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Branch | None = None,
    fn2: Branch | None = None,
) -> Any:
    """The result of `true_fn()` if `pred` is true when the step runs, and otherwise that of `false_fn()`.

    Only the ops that the chosen function made, and that its results need, run. An op among the results becomes a
    bool tensor that waits for it. Unless `strict`, a list or tuple of one result is unpacked.
    """
    true_fn, false_fn = _branch_function(true_fn, fn1, "true_fn"), _branch_function(false_fn, fn2, "false_fn")
    if executing_eagerly():
        chosen: Any = true_fn() if as_predicate(pred, "The predicate") else false_fn()
        return chosen if strict else _unpacked(chosen)
    if isinstance(pred, bool):
        raise TypeError("pred must not be a Python bool")
    with name_scope(name, "cond", [pred]):
        predicate = as_predicate(pred, "The predicate")
        then, if_true = _build_branch(true_fn, True, strict)
        otherwise, if_false = _build_branch(false_fn, False, strict)
        nest.assert_same_structure(if_true, if_false)
        pairs = [
            (_with_common_index_type(then, a, b), _with_common_index_type(otherwise, b, a))
            for a, b in zip(nest.flatten(if_true), nest.flatten(if_false))
        ]
        if not pairs:
            raise ValueError("true_fn and false_fn must return at least one result.")
        for a, b in pairs:
            if kind(a) != kind(b):
                raise ValueError(f"Outputs of true_fn and false_fn must have the same type: {kind(a)}, {kind(b)}")
            for region, leaf in ((then, a), (otherwise, b)):
                for part in parts(leaf):
                    set_result(region, len(region.results), part)
        merged = iter([identity(output, "Merge") for output in add_if(predicate, [then, otherwise]).outputs])
        leaves = [
            a.joined_with(b, next(merged))
            if isinstance(a, TensorArray) and isinstance(b, TensorArray)
            else rebuilt(a, merged)
            for a, b in pairs
        ]
        result = nest.pack_sequence_as(if_true, leaves)
        return result if strict else _unpacked(result)


def _first_true(pairs: Sequence[tuple[Tensor, Branch]], default: Branch, strict: bool) -> Any:
    for predicate, function in reversed(pairs):
        default = functools.partial(cond, predicate, function, default, strict)
    return default()


def _checked_pairs(pred_fn_pairs: Any) -> list[tuple[Tensor, Branch]]:
    if not isinstance(pred_fn_pairs, list | tuple | dict):
        raise TypeError("fns must be a list, tuple, or dict")
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError("Each entry in pred_fn_pairs must be a 2-tuple")
        if not isinstance(pair[0], Tensor) or pair[0].dtype.base_dtype is not dtypes.bool:
            raise TypeError(f"pred must be a Tensor of type bool, got: {pair[0]}")
        if not callable(pair[1]):
            raise TypeError(f"fn for pred {pair[0].name} must be callable.")
    if isinstance(pred_fn_pairs, dict) and not isinstance(pred_fn_pairs, OrderedDict):
        pairs.sort(key=lambda pair: pair[0].name)
    return pairs


@op("_Require", types={"condition": dtypes.bool}, out=None, differentiable=False, foldable=False)
def require(condition: Value, *, message: str) -> None:
    prim.check(condition, prim.escape(message))


def _requiring(condition: Tensor, message: str, predicates: Sequence[Tensor]) -> list[Operation]:
    names = ", ".join(predicate.name for predicate in predicates)
    return [require(condition, f"{message} ({names})")]


def case(
    pred_fn_pairs: Any,
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str | None = "case",
) -> Any:
    """The result of the function of the first true predicate, or else of `default`. A dict is tried by name.

    The step fails if none is true and there is no default, or if `exclusive` and more than one is true.
    """
    pairs = _checked_pairs(pred_fn_pairs)
    predicates = [predicate for predicate, _ in pairs]
    if default is None and not pairs:
        raise ValueError("case needs a predicate and its function, or a default.")
    if default is not None and not callable(default):
        raise TypeError("default must be callable.")
    with name_scope(name, "case", predicates):
        if default is None:
            last_predicate, last = pairs.pop()

            def default() -> Any:
                message = "Input error: None of conditions evaluated as True:"
                with control_dependencies(_requiring(last_predicate, message, predicates)):
                    return nest.map_structure(_waiting, last())

        at_most_one = []
        if exclusive and predicates:
            count = maths.reduce_sum(maths.cast(arrays.stack(predicates), dtypes.int32))
            at_most_one = _requiring(
                count <= 1, "Input error: exclusive=True: more than 1 conditions are True:", predicates
            )
        with control_dependencies(at_most_one):
            result = _first_true(pairs, default, strict)
        return result if strict else _unpacked(result)


def _waiting(value: Any) -> Any:
    """Puts a result that may have been made earlier under the current control dependencies."""
    if isinstance(value, Operation):
        return group(value)
    leaf = as_leaf(value)
    return rebuilt(leaf, map(identity, parts(leaf)))


def switch_case(
    branch_index: Any, branch_fns: Any, default: Branch | None = None, name: str | None = "switch_case"
) -> Any:
    """The result of the function numbered `branch_index`. Any other number selects `default`, or else the last."""
    if not isinstance(branch_index, Tensor) or not branch_index.dtype.is_integer:
        raise TypeError(f"branch_index must be an integer Tensor, got {branch_index!r}")
    if not isinstance(branch_fns, list | tuple | dict):
        raise TypeError("branch_fns must be a list, tuple, or dict")
    if not branch_fns:
        raise ValueError("Must provide at least one item in branch_fns")
    pairs = list(branch_fns.items() if isinstance(branch_fns, dict) else branch_fns)
    if all(map(callable, pairs)):
        pairs = list(enumerate(pairs))
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError("Each entry in branch_fns must be a 2-tuple, unless all are functions.")
        if not isinstance(pair[0], int):
            raise TypeError(f"A key must be a Python `int`, got {pair[0]!r}.")
        if not callable(pair[1]):
            raise TypeError(f"fn for key {pair[0]} must be callable.")
    keys = sorted(key for key, _ in pairs)
    if keys != list(range(len(pairs))):
        raise ValueError(f"branch indices (keys) must form contiguous range of [0 to {len(pairs)}) but found {keys}")
    functions = [function for _, function in sorted(pairs, key=lambda pair: pair[0])]
    fallback = functions.pop() if default is None else default
    with name_scope(name, "case", [branch_index]):
        return _search(arrays.where_v2(branch_index < 0, len(functions), branch_index), [*functions, fallback], 0)


def _search(index: Tensor, functions: Sequence[Branch], first: int) -> Any:
    """Halves the choice each time, so that many branches nest neither deeply nor slowly. They count from `first`."""
    half = len(functions) // 2
    if not half:
        return functions[0]()
    lower = functools.partial(_search, index, functions[:half], first)
    upper = functools.partial(_search, index, functions[half:], first + half)
    return cond(index < first + half, lower, upper, strict=True)
