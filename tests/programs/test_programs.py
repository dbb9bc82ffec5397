"""Whole programs that say `import tensorflow` give, under `minigraph run`, what they gave on TensorFlow 1.15."""

import json
import sys

import numpy as np

import minigraph as tf
from programs.record import RECORDED, observe_all


def test_programs_have_the_losses_variables_and_summaries_of_tensorflow(tmp_path):
    observed = observe_all(tf, [sys.executable, "-m", "minigraph", "run"], tmp_path)
    for program, expected in json.loads(RECORDED.read_text()).items():
        actual = observed[program]
        np.testing.assert_allclose(actual["losses"], expected["losses"], rtol=1e-4, atol=1e-5, err_msg=program)
        assert actual["variables"] == expected["variables"], program
        assert actual["tags"] == expected["tags"], program
