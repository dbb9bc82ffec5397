"""Each case in cases/ gives the names, shapes, values, gradients and errors recorded from TensorFlow 1.15.

Cases run on the evaluator. Those whose names start with a word of their table's `COMPILED` run compiled too,
as the others do under the `slow` marker. Those that start with a word of its `SLOW` run only under that marker.
A table's `TOLERANCES` apply to the numbers under each case or key whose name contains the given text.
"""

import functools
import json
from pathlib import Path

import pytest

import minigraph as tf
from recorded import observing

TOLERANCE = 5e-5
CASES = [
    pytest.param(table, name, recorded[name], id=f"{path.stem}: {name}", marks=[pytest.mark.slow] * is_slow)
    for path in observing.TABLES
    for table, recorded in [(observing.read_table(path), json.loads(path.with_suffix(".json").read_text()))]
    for name in table["CASES"]
    for is_slow in [name.startswith(table.get("SLOW", ()))]
]


class AtLeast:
    """Equals static shapes that say all that these do."""

    def __init__(self, shapes):
        self.shapes = shapes

    def __eq__(self, found):
        pairs = [(tf.TensorShape(ours), theirs) for ours, theirs in zip(found, self.shapes, strict=True)]
        return all(
            ours.is_compatible_with(theirs) and ours.merge_with(theirs).sizes == ours.sizes for ours, theirs in pairs
        )

    def __repr__(self):
        return f"at least {self.shapes}"


def approximate(record, tolerances, key, tolerance=None):
    """`record`, which stands under `key`, in a form that equals what is close enough."""
    if key == "known sizes":
        return AtLeast(record)
    if tolerance is None:
        tolerance = tolerances.get("", TOLERANCE)
    tolerance = next((value for text, value in tolerances.items() if text and text in key), tolerance)
    if isinstance(record, dict):
        return {inner: approximate(value, tolerances, inner, tolerance) for inner, value in record.items()}
    if isinstance(record, list):
        return [approximate(value, tolerances, key, tolerance) for value in record]
    return pytest.approx(record, rel=tolerance, abs=tolerance, nan_ok=True) if isinstance(record, float) else record


@pytest.mark.filterwarnings("ignore:The batch normalization")
@pytest.mark.parametrize(("table", "name", "recorded"), CASES)
def test_case(table, name, recorded):
    expected = approximate(recorded, table.get("TOLERANCES", {}), name)
    is_compiled = name.startswith(table.get("COMPILED", ()))
    for pipeline in [tf.passes.reference_pipeline] + [tf.passes.default_pipeline] * is_compiled:
        assert observing.outcome(name, table["CASES"][name], tf, passes=pipeline()) == expected


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The batch normalization")
@pytest.mark.parametrize(
    ("table", "name", "recorded"),
    [case for case in CASES if not case.values[1].startswith(case.values[0].get("COMPILED", ()))],
)
def test_case_compiled(table, name, recorded):
    found = observing.outcome(name, table["CASES"][name], tf, passes=tf.passes.default_pipeline())
    assert found == approximate(recorded, table.get("TOLERANCES", {}), name)


@pytest.mark.parametrize("shapes", ["sizes", "ranks"])
@pytest.mark.parametrize(("table", "name", "recorded"), [case for case in CASES if case.id.startswith("scoring:")])
def test_scores_need_no_static_shapes(table, name, recorded, shapes):
    # These are no cases of their own, since TensorFlow fails on some unknown ranks.
    case = functools.partial(table["CASES"][name], shapes=shapes)
    found = observing.outcome(name, case, tf, passes=tf.passes.reference_pipeline())
    assert found == approximate(recorded, table["TOLERANCES"], name)


@pytest.mark.tensorflow
@pytest.mark.parametrize("path", observing.TABLES, ids=lambda path: path.stem)
def test_the_record_is_what_tensorflow_gives(path, tensorflow):
    script = "sys.path.insert(0, sys.argv[1]); import record; print(record.record(sys.argv[2]))"
    fresh = json.loads(tensorflow(script, Path(__file__).parent, path))
    recorded = json.loads(path.with_suffix(".json").read_text())
    assert fresh == approximate(recorded, observing.read_table(path).get("TOLERANCES", {}), "")
