"""`contrib.slim`: `contrib.layers` and `contrib.framework` under one name, with a training loop."""

from minigraph.api.contrib import framework as _framework
from minigraph.api.contrib import layers, losses, metrics
from minigraph.api.contrib._inner_paths import add_inner_paths as _add_inner_paths
from minigraph.api.contrib.framework import *
from minigraph.api.contrib.layers import *
from minigraph.api.contrib.slim import learning, model_analyzer, prefetch_queue

__all__ = ["layers", "learning", "losses", "metrics", "model_analyzer", "prefetch_queue"]
__all__ += _framework.__all__
__all__ += layers.__all__

_add_inner_paths(__name__, "slim", learning=learning, model_analyzer=model_analyzer)
