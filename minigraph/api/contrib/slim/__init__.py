"""`contrib.slim`: `contrib.layers` and `contrib.framework` under one name, with networks, inputs and loops."""

from minigraph.api.contrib import framework as _framework
from minigraph.api.contrib import layers, losses, metrics
from minigraph.api.contrib.framework import *
from minigraph.api.contrib.framework.scoping import arg_scope_func_key
from minigraph.api.contrib.layers import *
from minigraph.api.contrib.layers.summaries import summarize_biases, summarize_variables, summarize_weights
from minigraph.api.contrib.slim import data, evaluation, learning, model_analyzer, nets, queues
from minigraph.api.contrib.slim.data import *

__all__ = ["evaluation", "layers", "learning", "losses", "metrics", "model_analyzer", "nets", "queues"]
__all__ += ["arg_scope_func_key", "summarize_biases", "summarize_variables", "summarize_weights"]
_ONLY_IN_FRAMEWORK = {
    "BoundedTensorSpec",
    "RecordInput",
    "convolutional_delta_orthogonal",
    "convolutional_orthogonal_1d",
    "convolutional_orthogonal_2d",
    "convolutional_orthogonal_3d",
    "deprecated_args",
    "load_and_remap_matrix_initializer",
    "load_embedding_initializer",
    "load_linear_multiclass_bias_initializer",
    "load_variable_slot_initializer",
    "prepend_name_scope",
    "py_func",
    "strip_name_scope",
}
__all__ += [name for name in _framework.__all__ if name not in _ONLY_IN_FRAMEWORK]
__all__ += layers.__all__
__all__ += data.__all__
