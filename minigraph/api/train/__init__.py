"""Training: optimizers, learning-rate schedules, the global step, moving averages and checkpoints."""

import importlib
from typing import Any

from minigraph.api.train import experimental, queue_runner
from minigraph.api.train.coordinator import Coordinator, LooperThread
from minigraph.api.train.device_setter import ClusterSpec, replica_device_setter
from minigraph.api.train.initializing import init_from_checkpoint
from minigraph.api.train.loading import (
    NewCheckpointReader,
    checkpoints_iterator,
    list_variables,
    load_checkpoint,
    load_variable,
)
from minigraph.api.train.moving_averages import (
    ExponentialMovingAverage,
    add_moving_averages,
    assign_moving_average,
    weighted_moving_average,
)
from minigraph.api.train.objects import Checkpoint, CheckpointManager, CheckpointOptions
from minigraph.api.train.optimizer import Optimizer
from minigraph.api.train.optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
)
from minigraph.api.train.penalized_optimizers import (
    AdagradDAOptimizer,
    FtrlOptimizer,
    ProximalAdagradOptimizer,
    ProximalGradientDescentOptimizer,
)
from minigraph.api.train.queue_runner import QueueRunner, add_queue_runner, start_queue_runners
from minigraph.api.train.saver import Saver
from minigraph.api.train.schedules import (
    cosine_decay,
    cosine_decay_restarts,
    exponential_decay,
    inverse_time_decay,
    linear_cosine_decay,
    natural_exp_decay,
    noisy_linear_cosine_decay,
    piecewise_constant,
    piecewise_constant_decay,
    polynomial_decay,
)
from minigraph.api.train.steps import (
    assert_global_step,
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    global_step,
)
from minigraph.api.train.warm_starting import VocabInfo, warm_start
from minigraph.formats.checkpoint import (
    checkpoint_exists,
    generate_checkpoint_state_proto,
    get_checkpoint_mtimes,
    get_checkpoint_state,
    latest_checkpoint,
    remove_checkpoint,
    update_checkpoint_state,
)

__all__ = [
    "AdadeltaOptimizer",
    "AdagradDAOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "Checkpoint",
    "CheckpointManager",
    "CheckpointOptions",
    "ClusterSpec",
    "Coordinator",
    "ExponentialMovingAverage",
    "FtrlOptimizer",
    "GradientDescentOptimizer",
    "LooperThread",
    "MomentumOptimizer",
    "NewCheckpointReader",
    "Optimizer",
    "ProximalAdagradOptimizer",
    "ProximalGradientDescentOptimizer",
    "QueueRunner",
    "RMSPropOptimizer",
    "Saver",
    "VocabInfo",
    "add_moving_averages",
    "add_queue_runner",
    "assert_global_step",
    "assign_moving_average",
    "checkpoint_exists",
    "checkpoints_iterator",
    "cosine_decay",
    "cosine_decay_restarts",
    "create_global_step",
    "experimental",
    "exponential_decay",
    "generate_checkpoint_state_proto",
    "get_checkpoint_mtimes",
    "get_checkpoint_state",
    "get_global_step",
    "get_or_create_global_step",
    "global_step",
    "init_from_checkpoint",
    "inverse_time_decay",
    "latest_checkpoint",
    "linear_cosine_decay",
    "list_variables",
    "load_checkpoint",
    "load_variable",
    "natural_exp_decay",
    "noisy_linear_cosine_decay",
    "piecewise_constant",
    "piecewise_constant_decay",
    "polynomial_decay",
    "queue_runner",
    "remove_checkpoint",
    "replica_device_setter",
    "start_queue_runners",
    "update_checkpoint_state",
    "warm_start",
    "weighted_moving_average",
]

# These come on first use, since many programs need none of them, and protocol buffers are costly to load.
_LAZY_NAMES = {
    **dict.fromkeys(
        [
            "FeedFnHook",
            "FinalOpsHook",
            "GlobalStepWaiterHook",
            "LoggingTensorHook",
            "NanLossDuringTrainingError",
            "NanTensorHook",
            "StopAtStepHook",
        ],
        "minigraph.api.train.basic_hooks",
    ),
    **dict.fromkeys(
        [
            "batch",
            "batch_join",
            "maybe_batch",
            "maybe_batch_join",
            "maybe_shuffle_batch",
            "maybe_shuffle_batch_join",
            "shuffle_batch",
            "shuffle_batch_join",
        ],
        "minigraph.api.train.batching",
    ),
    **dict.fromkeys(["MonitoredSession", "SingularMonitoredSession"], "minigraph.api.train.monitored_session"),
    **dict.fromkeys(
        [
            "input_producer",
            "limit_epochs",
            "match_filenames_once",
            "range_input_producer",
            "slice_input_producer",
            "string_input_producer",
        ],
        "minigraph.api.train.producers",
    ),
    **dict.fromkeys(
        ["SessionRunArgs", "SessionRunContext", "SessionRunHook", "SessionRunValues"], "minigraph.api.train.run_hooks"
    ),
    **dict.fromkeys(
        ["CheckpointSaverHook", "CheckpointSaverListener", "ProfilerHook", "StepCounterHook", "SummarySaverHook"],
        "minigraph.api.train.saving_hooks",
    ),
    "Server": "minigraph.api.train.server",
    "SyncReplicasOptimizer": "minigraph.api.train.sync_replicas",
    "ServerDef": "minigraph.formats.protos",
    "Scaffold": "minigraph.api.train.scaffold",
    **dict.fromkeys(
        ["ChiefSessionCreator", "SessionCreator", "WorkerSessionCreator"], "minigraph.api.train.session_creators"
    ),
    "SessionManager": "minigraph.api.train.session_manager",
    **dict.fromkeys(["Supervisor", "basic_train_loop"], "minigraph.api.train.supervisor"),
    "SecondOrStepTimer": "minigraph.api.train.timers",
    "MonitoredTrainingSession": "minigraph.api.train.training_session",
    **dict.fromkeys(
        ["BytesList", "Feature", "FeatureList", "FeatureLists", "Features", "FloatList", "Int64List"],
        "minigraph.formats.protos",
    ),
    **dict.fromkeys(["ClusterDef", "Example", "JobDef", "SequenceExample"], "minigraph.formats.protos"),
    "summary_iterator": "minigraph.formats.events",
    "SaverDef": "minigraph.formats.protos",
    "export_meta_graph": "minigraph.formats.graphs.meta_graph",
    "import_meta_graph": "minigraph.api.train.meta_graphs",
    "write_graph": "minigraph.formats.graphs.message_files",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module 'minigraph.train' has no attribute {name!r}")
    return globals().setdefault(name, getattr(importlib.import_module(_LAZY_NAMES[name]), name))


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_NAMES})
