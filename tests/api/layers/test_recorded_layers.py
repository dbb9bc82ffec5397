"""Layers and cells give the names, shapes, values, gradients and errors recorded from TensorFlow 1.15."""

import json
from pathlib import Path

import pytest

import minigraph as tf
from api.layers import observing

# Cases run on the evaluator. Those with these words, one for each way of computing, run compiled too.
COMPILED = ("dynamic lengths", "raw structure", "fused fed on", "renorm clipped", "log uniform unique", "ctc")
COMPILED_STARTS = ("tf.sparse_tensor_dense_matmul", "tf.edit_distance(ids", "im.resize_bilinear", "la.solve", "sg.stft")
CASES = [
    pytest.param(name, case, recorded[name], id=f"{path.stem}: {name}")
    for path in sorted(Path(__file__).parent.glob("*_cases.py"))
    for recorded in [json.loads(path.with_suffix(".json").read_text())]
    for name, case in observing.cases_in(path).items()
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


def approximate(record):
    if isinstance(record, dict):
        return {key: (AtLeast if key == "known sizes" else approximate)(value) for key, value in record.items()}
    if isinstance(record, list):
        return [approximate(value) for value in record]
    return pytest.approx(record, rel=5e-5, abs=5e-5, nan_ok=True) if isinstance(record, float) else record


@pytest.mark.filterwarnings("ignore:The batch normalization")
@pytest.mark.parametrize(("name", "case", "expected"), CASES)
def test_case(name, case, expected):
    is_compiled = name in COMPILED or name.startswith(COMPILED_STARTS)
    pipelines = [tf.passes.reference_pipeline] + [tf.passes.default_pipeline] * is_compiled
    for pipeline in pipelines:
        assert observing.outcome(name, case, tf, passes=pipeline()) == approximate(expected)
