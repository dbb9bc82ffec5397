"""Assertions about arrays, errors and protocol buffers."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from absl.testing import absltest

from minigraph.framework import DeviceSpec, Graph, Tensor, dtypes, errors, nest
from minigraph.ir.scalars import Array
from minigraph.ops.state import Variable


def _widened(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype == dtypes.bfloat16.numpy_dtype else array


class Assertions(absltest.TestCase):
    """Wherever one of these takes an array, it takes a tensor or a variable too, and evaluates it."""

    def evaluate(self, tensors: Any) -> Any:
        raise NotImplementedError

    def _values(self, given: Any) -> Any:
        if isinstance(given, Tensor | Variable):
            return self.evaluate(given)
        if not nest.is_nested(given):
            return given
        leaves = nest.flatten(given)
        places = [place for place, leaf in enumerate(leaves) if isinstance(leaf, Tensor | Variable)]
        if not places:
            return given
        for place, value in zip(places, self.evaluate([leaves[place] for place in places])):
            leaves[place] = value
        return nest.pack_sequence_as(given, leaves)

    def _array(self, given: Any) -> Array:
        return np.asarray(self._values(given))

    _GetNdArray = _array  # Tests call it by TensorFlow's private name.

    def _check_close(self, a: Any, b: Any, rtol: float, atol: float, where: str) -> None:
        a, b = (
            each._asdict() if hasattr(each, "_asdict") and isinstance(other, Mapping) else each
            for each, other in ((a, b), (b, a))
        )
        if isinstance(a, Mapping) != isinstance(b, Mapping):
            raise ValueError(f"Can't compare dict to non-dict{where}.")
        if isinstance(a, Mapping):
            self.assertCountEqual(a, b, f"mismatched keys{where}")
            pairs = [(key, a[key], b[key]) for key in a]
        elif (arrays := _as_numbers(a, b)) is not None:
            self.assertEqual(arrays[0].shape, arrays[1].shape, f"Shape mismatch{where}")
            np.testing.assert_allclose(arrays[0], arrays[1], rtol, atol, err_msg=f"Mismatched value{where}")
            return
        elif all(isinstance(each, list | tuple | np.ndarray) for each in (a, b)):
            self.assertEqual(len(a), len(b), f"mismatched lengths{where}")
            pairs = list(zip(range(len(a)), a, b))
        else:
            raise TypeError(f"Cannot compare {a!r} and {b!r} as numbers{where}.")
        for key, left, right in pairs:
            self._check_close(left, right, rtol, atol, f"{where} [{key!r}]")

    def assertAllClose(self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None) -> None:
        """Two arrays, or nests of them, have the same shapes and close values. NaN equals NaN."""
        a, b = self._values([a, b])
        self._check_close(a, b, rtol, atol, f": {msg}" if msg else "")

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: str | None = None,
    ) -> None:
        """Like `assertAllClose`, with the tolerances of the coarser type."""
        a, b = self._array(a), self._array(b)
        by_type = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        rtols, atols = zip((rtol, atol), *(by_type.get(each.dtype.name, (0, 0)) for each in (a, b)))
        self.assertAllClose(a, b, max(rtols), max(atols), msg)

    def assertAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        """Two arrays have the same shape and values. NaN equals NaN."""
        a, b = (_widened(np.asarray(each)) for each in self._values([a, b]))
        self.assertEqual(a.shape, b.shape, f"Shape mismatch. {msg or ''}")
        np.testing.assert_array_equal(a, b, err_msg=msg or "")

    def _check_fails(self, check: Callable[[], None], message: str) -> None:
        try:
            check()
        except AssertionError:
            return
        self.fail(message)

    def assertNotAllClose(self, a: Any, b: Any, **kwargs: Any) -> None:
        """`assertAllClose` does not hold."""
        self._check_fails(lambda: self.assertAllClose(a, b, **kwargs), "The two values are close at all elements")

    def assertNotAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        """`assertAllEqual` does not hold."""
        self._check_fails(lambda: self.assertAllEqual(a, b), f"The two values are equal at all elements. {msg or ''}")

    def assertNear(self, f1: Any, f2: Any, err: float, msg: str | None = None) -> None:
        """Two numbers differ by at most `err`."""
        self.assertTrue(f1 == f2 or abs(f1 - f2) <= err, f"{f1} != {f2} +/- {err}" + (f" ({msg})" if msg else ""))

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: str | None = None) -> None:
        """Two sequences of numbers differ by at most `err` at each place."""
        self.assertEqual(len(farray1), len(farray2), msg)
        for f1, f2 in zip(farray1, farray2):
            self.assertNear(f1, f2, err, msg)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: float, msg: str | None = None) -> None:
        """The Euclidean distance between two arrays is below `err`."""
        self.assertLess(np.linalg.norm(self._array(ndarray1) - self._array(ndarray2)), err, msg)

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        """Every element is above the target."""
        self.assertGreater(self._array(a).min(), comparison_target)

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        """Every element is below the target."""
        self.assertLess(self._array(a).max(), comparison_target)

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        """No element is below the target."""
        self.assertGreaterEqual(self._array(a).min(), comparison_target)

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        """No element is above the target."""
        self.assertLessEqual(self._array(a).max(), comparison_target)

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        """Every element lies between the bounds, and none is NaN."""
        values = self._array(target)
        is_inside = (values > lower_bound if open_lower_bound else values >= lower_bound) & (
            values < upper_bound if open_upper_bound else values <= upper_bound
        )
        self.assertTrue(
            is_inside.all(), f"These are outside the range from {lower_bound} to {upper_bound}: {values[~is_inside]}"
        )

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        """Every element is one of `expected_set`."""
        others = np.setdiff1d(self._array(target), list(expected_set))
        self.assertFalse(others.size, f"These are not in the set {expected_set}: {others}")

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        """The array has this NumPy type."""
        self.assertEqual(self._array(target).dtype, expected_dtype)

    def assertShapeEqual(self, np_array: Any, tf_tensor: Any, msg: str | None = None) -> None:
        """The tensor's static shape is the array's."""
        if not (isinstance(np_array, np.ndarray | np.generic) and isinstance(tf_tensor, Tensor)):
            raise TypeError("np_array must be a NumPy array or scalar, and tf_tensor a Tensor.")
        self.assertEqual(list(np_array.shape), tf_tensor.shape.as_list(), msg)

    def assertDeviceEqual(self, device1: Any, device2: Any, msg: str | None = None) -> None:
        """Two spellings name the same device."""
        specs = (
            each if isinstance(each, DeviceSpec) else DeviceSpec.from_string(each or "") for each in (device1, device2)
        )
        first, second = (spec.to_string() for spec in specs)
        self.assertEqual(first, second, msg)

    def assertProtoEquals(self, expected_message_maybe_ascii: Any, message: Any, msg: str | None = None) -> None:
        """A protocol buffer equals another, which may be given in the text format."""
        from google.protobuf import text_format

        expected = expected_message_maybe_ascii
        if isinstance(expected, str | bytes):
            expected = text_format.Merge(expected, type(message)())
        self.assertIsInstance(expected, type(message), msg)
        self.assertEqual(text_format.MessageToString(expected), text_format.MessageToString(message), msg)

    def assertProtoEqualsVersion(
        self, expected: str, actual: Any, producer: int | None = None, min_consumer: int = 0, msg: str | None = None
    ) -> None:
        """`assertProtoEquals` for a `GraphDef` whose text leaves out the versions, by default those of a new graph."""
        producer = Graph().graph_def_versions.producer if producer is None else producer
        versions = f"versions {{ producer: {producer} min_consumer: {min_consumer} }}"
        self.assertProtoEquals(f"{versions} {expected}", actual, msg)

    @contextlib.contextmanager
    def assertRaisesWithPredicateMatch(self, exception_type: Any, expected_err_re_or_predicate: Any) -> Iterator[None]:  # type: ignore[override]
        """A context that must raise such an exception, which matches a pattern or satisfies a predicate."""
        with self.assertRaises(exception_type) as caught:
            yield
        wanted, error = expected_err_re_or_predicate, caught.exception
        self.assertTrue(
            wanted(error) if callable(wanted) else re.search(wanted, str(error)),
            f"Unexpected {type(error).__name__}: {error}",
        )

    def assertRaisesOpError(self, expected_err_re_or_predicate: Any) -> contextlib.AbstractContextManager[None]:
        """`assertRaisesWithPredicateMatch` for any `OpError`."""
        return self.assertRaisesWithPredicateMatch(errors.OpError, expected_err_re_or_predicate)

    # Python has dropped these names.
    assertRaisesRegexp = absltest.TestCase.assertRaisesRegex
    assertRegexpMatches = absltest.TestCase.assertRegex
    assertItemsEqual = absltest.TestCase.assertCountEqual
    assertEquals = absltest.TestCase.assertEqual
    assertNotEquals = absltest.TestCase.assertNotEqual
    assertAlmostEquals = absltest.TestCase.assertAlmostEqual


def _as_numbers(*values: Any) -> list[Array] | None:
    """None if a value is ragged, or holds something else."""
    try:
        arrays = [_widened(np.asarray(value)) for value in values]
    except ValueError:
        return None
    return arrays if all(array.dtype.kind in "biufc" for array in arrays) else None
