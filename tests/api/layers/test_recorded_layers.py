"""Layers and cells give the names, shapes, values, gradients and errors recorded from TensorFlow 1.15."""

import json
import runpy
from pathlib import Path

import pytest

import minigraph as tf
from api.layers import observing

# Cases run on the evaluator. Those with these words, one for each way of computing, run compiled too.
COMPILED = ("dynamic lengths", "raw structure", "fused fed on", "renorm clipped", "log uniform unique", "ctc")
CASES = [
    pytest.param(name, case, recorded[name], id=f"{path.stem}: {name}")
    for path in sorted(Path(__file__).parent.glob("*_cases.py"))
    for recorded in [json.loads(path.with_suffix(".json").read_text())]
    for name, case in runpy.run_path(str(path))["CASES"].items()
]


def approximate(record):
    if isinstance(record, dict):
        return {key: approximate(value) for key, value in record.items()}
    if isinstance(record, list):
        return [approximate(value) for value in record]
    return pytest.approx(record, rel=5e-5, abs=5e-5, nan_ok=True) if isinstance(record, float) else record


@pytest.mark.filterwarnings("ignore:The batch normalization")
@pytest.mark.parametrize(("name", "case", "expected"), CASES)
def test_case(name, case, expected):
    pipelines = [tf.passes.reference_pipeline] + [tf.passes.default_pipeline] * (name in COMPILED)
    for pipeline in pipelines:
        assert observing.outcome(name, case, tf, passes=pipeline()) == approximate(expected)
