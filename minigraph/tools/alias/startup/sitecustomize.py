"""Python runs this at the start of each child process, since the alias puts this folder on `PYTHONPATH`.

The child may be any version of Python, with or without minigraph.
"""

import importlib.machinery
import importlib.util
import os
import sys

_HERE = os.path.dirname(__file__)
sys.path[:] = [folder for folder in sys.path if folder != _HERE]

_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if _hidden and _hidden.loader:
    sys.modules["sitecustomize"] = importlib.util.module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules["sitecustomize"])

# TensorBoard works without TensorFlow, but takes any module of that name for TensorFlow 2.
if os.environ.get("MINIGRAPH_ALIAS_PREFIX") == sys.prefix and not any(
    os.path.basename(word) in ("tensorboard", "tensorboard.main") for word in sys.orig_argv[1:3]
):
    from minigraph.tools.alias import alias_as_tensorflow

    alias_as_tensorflow()
