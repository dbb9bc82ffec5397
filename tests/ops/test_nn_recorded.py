"""Random ops, initializers and `nn` give the answers recorded from TensorFlow 1.15."""

import json
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from ops import nn_cases as cases

RECORDED = json.loads(Path(__file__).with_name("nn_recorded.json").read_text())


@pytest.mark.parametrize("pipeline", [tf.passes.default_pipeline, tf.passes.reference_pipeline])
@pytest.mark.parametrize("group", cases.CASES)
def test_values_gradients_and_shapes(group, pipeline):
    for expression, found in cases.answers(tf, group, lambda: tf.Session(passes=pipeline())).items():
        expected = RECORDED[expression]
        assert (found["types"], found["has_gradient"]) == (expected["types"], expected["has_gradient"]), expression
        tolerance = 4e-3 if ".float16" in expression else 2e-5
        for actual, wanted in zip(found["values"], expected["values"], strict=True):
            if all(isinstance(number, int) for number in wanted):
                assert actual == wanted, expression
            else:
                np.testing.assert_allclose(actual, wanted, tolerance, tolerance, err_msg=expression)


@pytest.mark.parametrize("expression", cases.lines(cases.ERRORS))
def test_errors(expression):
    assert RECORDED[expression] is not None
    assert cases.error_of(tf, expression) == RECORDED[expression]
