"""Variables: their ops, their classes, and the scopes that name and share them."""

from minigraph.ops.state import complex_updates as complex_updates
from minigraph.ops.state.assignments import assign, assign_add, assign_sub, count_up_to
from minigraph.ops.state.creation import create_variable as create_variable
from minigraph.ops.state.creation import (
    disable_resource_variables,
    enable_resource_variables,
    resource_variables_enabled,
    variable_creator_scope,
)
from minigraph.ops.state.eager_store import EagerVariableStore as EagerVariableStore
from minigraph.ops.state.getters import create_partitioned_variables, get_local_variable, get_variable, no_regularizer
from minigraph.ops.state.initial_values import guard_reads as guard_reads
from minigraph.ops.state.listing import (
    all_variables,
    assert_variables_initialized,
    global_variables,
    global_variables_initializer,
    initialize_all_variables,
    initialize_local_variables,
    initialize_variables,
    is_variable_initialized,
    local_variables,
    local_variables_initializer,
    model_variables,
    moving_average_variables,
    report_uninitialized_variables,
    trainable_variables,
    variables_initializer,
)
from minigraph.ops.state.module import Module
from minigraph.ops.state.options import VariableAggregation, VariableSynchronization
from minigraph.ops.state.partitioned import PartitionedVariable as PartitionedVariable
from minigraph.ops.state.partitioned import (
    fixed_size_partitioner,
    min_max_variable_partitioner,
    variable_axis_size_partitioner,
)
from minigraph.ops.state.ref_variable import RefVariable as RefVariable
from minigraph.ops.state.resource_variable import ResourceVariable as ResourceVariable
from minigraph.ops.state.scatters import (
    batch_scatter_update,
    scatter_add,
    scatter_div,
    scatter_max,
    scatter_min,
    scatter_mul,
    scatter_nd_add,
    scatter_nd_sub,
    scatter_nd_update,
    scatter_sub,
    scatter_update,
)
from minigraph.ops.state.scope_defaults import VariableScope
from minigraph.ops.state.scopes import get_variable_scope, variable_op_scope, variable_scope
from minigraph.ops.state.storage import handle_type as handle_type
from minigraph.ops.state.storage import stored_shape as stored_shape
from minigraph.ops.state.store import AUTO_REUSE
from minigraph.ops.state.templates import make_template
from minigraph.ops.state.variable import Variable

__all__ = [
    "AUTO_REUSE",
    "Module",
    "Variable",
    "VariableAggregation",
    "VariableScope",
    "VariableSynchronization",
    "all_variables",
    "assert_variables_initialized",
    "assign",
    "assign_add",
    "assign_sub",
    "batch_scatter_update",
    "count_up_to",
    "create_partitioned_variables",
    "disable_resource_variables",
    "enable_resource_variables",
    "fixed_size_partitioner",
    "get_local_variable",
    "get_variable",
    "get_variable_scope",
    "global_variables",
    "global_variables_initializer",
    "initialize_all_variables",
    "initialize_local_variables",
    "initialize_variables",
    "is_variable_initialized",
    "local_variables",
    "local_variables_initializer",
    "make_template",
    "min_max_variable_partitioner",
    "model_variables",
    "moving_average_variables",
    "no_regularizer",
    "report_uninitialized_variables",
    "resource_variables_enabled",
    "scatter_add",
    "scatter_div",
    "scatter_max",
    "scatter_min",
    "scatter_mul",
    "scatter_nd_add",
    "scatter_nd_sub",
    "scatter_nd_update",
    "scatter_sub",
    "scatter_update",
    "trainable_variables",
    "variable_axis_size_partitioner",
    "variable_creator_scope",
    "variable_op_scope",
    "variable_scope",
    "variables_initializer",
]
