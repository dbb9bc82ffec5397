import gc
import os
import subprocess
import textwrap

import pytest


def pytest_collection_finish():
    """Tests make graphs by the thousand, and the collector would walk all the collected tests for each few."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps compiled code out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def tensorflow():
    """Runs a script, with `tf` and `np` imported, in the interpreter that has TensorFlow, and returns its output."""
    python = os.environ.get("MINIGRAPH_TF_PYTHON")
    if not python:
        pytest.fail("Set MINIGRAPH_TF_PYTHON to an interpreter that has TensorFlow.")

    def run(script, *arguments):
        prelude = "import sys\nimport numpy as np\nimport tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\n"
        command = [python, "-c", prelude + textwrap.dedent(script), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(autouse=True)
def fresh_graph():
    """Gives each test an empty default graph."""
    from minigraph.framework import reset_default_graph

    reset_default_graph()
