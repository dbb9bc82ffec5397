"""Two libraries that were written for TensorFlow 1 run unmodified. docs/compatibility.md says how to install them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.libraries
PROGRAMS = Path(__file__).parents[2] / "benchmarks" / "libraries"


@pytest.fixture
def report(tmp_path):
    folder = os.environ.get("MINIGRAPH_LIBRARIES")
    if not folder:
        pytest.fail("Set MINIGRAPH_LIBRARIES to the folder in which stable-baselines and deepxde are installed.")

    def run(program, *arguments):
        command = [sys.executable, "-m", "minigraph", "run", PROGRAMS / program, *arguments]
        environment = {**os.environ, "PYTHONPATH": os.path.abspath(folder)}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.mark.parametrize("algorithm", ["PPO2", "DQN"])
def test_stable_baselines_learns_cartpole(report, algorithm):
    found = report("cartpole.py", algorithm, "20000")
    # Random play keeps the pole up for about 22 steps.
    assert found["reward"] > 90
    assert found["difference_after_loading"] == 0


def test_deepxde_solves_a_poisson_problem(report):
    assert report("poisson.py", "2000")["error"] < 1e-3


def test_deepxde_gains_from_l_bfgs_b(report):
    # In float32, rounding decides where the line search gives up: with some seeds at once, on TensorFlow too.
    found = report("poisson.py", "2000", "float64")
    assert found["loss"] < found["loss_after_adam"] / 10
    assert found["error"] < 1e-3
