"""Optimizers, update ops, schedules and averages give the variables and the numbers that TensorFlow 1.15 does."""

import json
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from api import training_cases as cases
from support import assert_close

RECORDED = json.loads(Path(__file__).with_name("training_recorded.json").read_text())

pipelines = pytest.mark.parametrize("pipeline", [tf.passes.default_pipeline, tf.passes.reference_pipeline])
kinds = pytest.mark.parametrize("use_resource", [False, True])


def assert_recorded(case, results, tolerance=None):
    expected = {key.split()[1]: value for key, value in RECORDED.items() if key.split()[0] == case}
    assert sorted(results) == sorted(expected)
    for name, value in results.items():
        assert_close(np.ravel(value), expected[name], tolerance)


@pytest.mark.parametrize(
    ("use_resource", "pipeline"), [(False, tf.passes.default_pipeline), (True, tf.passes.reference_pipeline)]
)
@pytest.mark.parametrize("name", cases.OPTIMIZERS)
def test_optimizer(name, use_resource, pipeline):
    assert_recorded(name, cases.optimizer_steps(tf, name, use_resource, passes=pipeline()))


@pipelines
@pytest.mark.parametrize("prefix", ["Apply", "SparseApply", "ResourceApply", "ResourceSparseApply"])
def test_update_ops(prefix, pipeline):
    # The record has nine digits.
    assert_recorded(prefix, cases.raw_updates(tf, prefix, passes=pipeline()), 1e-8)


@pipelines
def test_schedules(pipeline):
    assert_recorded("schedules", cases.schedules(tf, passes=pipeline()))


@pipelines
@kinds
def test_averages(use_resource, pipeline):
    assert_recorded("averages", cases.averages(tf, use_resource, passes=pipeline()))


@pytest.mark.tensorflow
def test_the_record_is_what_tensorflow_gives(tensorflow):
    script = "sys.path.insert(0, sys.argv[1])\nimport training_cases\nprint(training_cases.record(tf))"
    found = json.loads(tensorflow(script, Path(__file__).parent))
    assert found.keys() == RECORDED.keys()
    for key, value in found.items():
        assert_close(value, RECORDED[key], 1e-6)
