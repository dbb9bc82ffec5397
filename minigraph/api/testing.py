"""`minigraph.testing`: the checks that minigraph's own ops and passes are tested with. Each raises `AssertionError`."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minigraph import ir
from minigraph.framework import GraphKeys, Tensor, as_dtype, convert_to_tensor, get_collection, nest
from minigraph.ir.scalars import Array
from minigraph.ops.arrays import zeros_like
from minigraph.ops.autodiff import gradients
from minigraph.ops.basic import placeholder
from minigraph.ops.maths import reduce_sum, sin
from minigraph.passes import Pass, ProgramPass, default_pipeline, reference_pipeline
from minigraph.runtime import Session

__all__ = ["assert_close", "assert_equivalent", "check_gradients", "check_pass", "filecheck", "run", "run_fed"]

_TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 2e-5, "float64": 1e-11}
"""Room for a few roundings in each type."""
_STEP = 1e-6
_SYMBOLIC_SIZE = 5


def _expect(condition: bool, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)


def assert_close(actual: ArrayLike, expected: ArrayLike, tolerance: float | None = None) -> None:
    """The shapes are equal, and so are the values: by default, up to a few roundings in the type of `actual`."""
    found, wanted = np.asarray(actual), np.asarray(expected)
    _expect(found.shape == wanted.shape, f"The shape is {found.shape}, but {wanted.shape} was expected.")
    tolerance = _TOLERANCES.get(found.dtype.name, 0) if tolerance is None else tolerance
    if tolerance:
        np.testing.assert_allclose(found.astype(np.float64), wanted.astype(np.float64), tolerance, tolerance)
    else:
        np.testing.assert_array_equal(found, wanted)


def _initialize(session: Session) -> None:
    variables = get_collection(GraphKeys.GLOBAL_VARIABLES) + get_collection(GraphKeys.LOCAL_VARIABLES)
    session.run([variable.initializer for variable in variables])


def run(fetches: Any, feed_dict: Any = None, *, passes: Iterable[Pass] | None = None) -> Any:
    """Runs with freshly initialized variables, both compiled with `passes` and on the evaluator, which must agree."""
    results = []
    for pipeline in (default_pipeline() if passes is None else passes, reference_pipeline()):
        with Session(passes=pipeline) as session:
            _initialize(session)
            results.append(session.run(fetches, feed_dict))
    for compiled, evaluated in zip(*map(nest.flatten, results), strict=True):
        if evaluated is not None:
            found, wanted = np.asarray(compiled).dtype, np.asarray(evaluated).dtype
            _expect(found == wanted, f"Compiled code gives {found}, but the evaluator gives {wanted}.")
            assert_close(compiled, evaluated)
    return results[0]


def _placeholders(arrays: Sequence[Array], static: bool) -> list[Tensor]:
    return [placeholder(as_dtype(x.dtype), x.shape if static else [None] * x.ndim) for x in arrays]


def run_fed(
    function: Callable[..., Any], *arrays: ArrayLike, static: bool = True, passes: Iterable[Pass] | None = None
) -> Any:
    """`run` on `function` of placeholders, so that nothing folds. Without `static`, no size is in the graph."""
    values = [np.asarray(array) for array in arrays]
    inputs = _placeholders(values, static)
    outputs = function(*inputs)
    results = run(outputs, dict(zip(inputs, values)), passes=passes)
    for tensor, result in zip(nest.flatten(outputs), nest.flatten(results)):
        if isinstance(tensor, Tensor):
            _expect(tensor.shape.is_compatible_with(np.shape(result)), f"{tensor} came out as {np.shape(result)}.")
    return results


def check_gradients(
    function: Callable[..., Any], *arrays: ArrayLike, order: int = 1, static: bool = True, tolerance: float = 1e-6
) -> None:
    """Compares the gradients of `function`, up to `order`, with central differences in float64, along seeded lines."""
    random = np.random.default_rng(0)
    values = [np.asarray(array, np.float64) for array in arrays]
    inputs = _placeholders(values, static)
    feeds, outputs = dict(zip(inputs, values)), nest.flatten(function(*inputs))
    with Session(passes=reference_pipeline()) as session:
        _initialize(session)
        for _ in range(order):
            # The sine makes the gradient that reaches each op depend on the inputs, as the next order needs.
            phases = [random.normal(size=np.shape(value)) for value in session.run(outputs, feeds)]
            total = sum(reduce_sum(sin(y + phase)) for y, phase in zip(outputs, phases))
            slopes = zip(inputs, gradients(total, inputs))
            outputs = [zeros_like(x) if slope is None else convert_to_tensor(slope) for x, slope in slopes]
            for x, found in zip(inputs, session.run(outputs, feeds)):
                _expect(np.shape(found) == feeds[x].shape, f"The gradient of {x} has shape {np.shape(found)}.")
                step = _STEP * random.normal(size=feeds[x].shape)
                ahead, behind = (session.run(total, {**feeds, x: feeds[x] + sign * step}) for sign in (1, -1))
                assert_close(np.sum(found * step) / _STEP, (ahead - behind) / 2 / _STEP, tolerance)


def filecheck(printed: object, checks: str) -> None:
    """Matches the text of a graph or a program against the `CHECK` lines in `checks`, as LLVM's FileCheck does."""
    try:
        from filecheck.matcher import Matcher
        from filecheck.options import parse_argv_options
    except ImportError as error:
        raise ImportError("This check needs the filecheck package: pip install 'minigraph[testing]'.") from error

    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "checks"), Path(folder, "printed")
        for path, text in zip(paths, (checks, str(printed))):
            path.write_text(text, encoding="utf-8")
        matcher = Matcher.from_opts(parse_argv_options(["filecheck", str(paths[0]), "--input-file", str(paths[1])]))
        matcher.stderr = complaints = io.StringIO()
        _expect(matcher.run() == 0, f"{complaints.getvalue()}\nin:\n{printed}")


def assert_equivalent(before: ir.Program, after: ir.Program) -> None:
    """Two programs compute the same on the evaluator, for seeded arguments between 0.1 and 3."""
    random, arguments = np.random.default_rng(0), []
    for parameter in before.body.parameters:
        shape = [size if isinstance(size, int) else _SYMBOLIC_SIZE for size in parameter.shape]
        arguments.append(random.uniform(0.1, 3, shape).astype(parameter.element.numpy))
    for new, old in zip(ir.evaluate(after, arguments), ir.evaluate(before, arguments), strict=True):
        assert_close(new, old)


def check_pass(passes: ProgramPass | Iterable[ProgramPass], text: str) -> None:
    """Runs passes on a program's text. The result must be valid, match the text's `CHECK` lines, and be equivalent."""
    before = after = ir.parse(text)
    for each in [passes] if isinstance(passes, ProgramPass) else passes:
        after = each(after)
        ir.verify(after)
    filecheck(after, text)
    assert_equivalent(before, after)
