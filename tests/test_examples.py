"""The examples run as a user would run them, and learn what they say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run(tmp_path):
    def run(name, *arguments):
        command = [sys.executable, Path(__file__).parents[1] / "examples" / name, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_demo_reaches_96_percent(run):
    assert float(re.search(r"accuracy.*: ([\d.]+)%", run("train_digits.py"))[1]) >= 96


def test_the_physics_informed_network_finds_the_solution(run, tmp_path):
    assert float(re.search(r"error: ([\d.]+)%", run("pinn.py", "--steps", "2000"))[1]) < 5
    assert (tmp_path / "burgers.png").read_bytes().startswith(b"\x89PNG")
