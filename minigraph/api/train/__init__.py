"""Training: optimizers, learning-rate schedules, the global step, moving averages and checkpoints."""

from minigraph.api._lazy import LazyNames as _LazyNames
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
_MEMBERS = {
    "minigraph.api.train.basic_hooks": """
        FeedFnHook FinalOpsHook GlobalStepWaiterHook LoggingTensorHook NanLossDuringTrainingError NanTensorHook
        StopAtStepHook
    """,
    "minigraph.api.train.batching": """
        batch batch_join maybe_batch maybe_batch_join maybe_shuffle_batch maybe_shuffle_batch_join shuffle_batch
        shuffle_batch_join
    """,
    "minigraph.api.train.meta_graphs": "import_meta_graph",
    "minigraph.api.train.monitored_session": "MonitoredSession SingularMonitoredSession",
    "minigraph.api.train.producers": """
        input_producer limit_epochs match_filenames_once range_input_producer slice_input_producer string_input_producer
    """,
    "minigraph.api.train.run_hooks": "SessionRunArgs SessionRunContext SessionRunHook SessionRunValues",
    "minigraph.api.train.saving_hooks": """
        CheckpointSaverHook CheckpointSaverListener ProfilerHook StepCounterHook SummarySaverHook
    """,
    "minigraph.api.train.scaffold": "Scaffold",
    "minigraph.api.train.server": "Server",
    "minigraph.api.train.session_creators": "ChiefSessionCreator SessionCreator WorkerSessionCreator",
    "minigraph.api.train.session_manager": "SessionManager",
    "minigraph.api.train.supervisor": "Supervisor basic_train_loop",
    "minigraph.api.train.sync_replicas": "SyncReplicasOptimizer",
    "minigraph.api.train.timers": "SecondOrStepTimer",
    "minigraph.api.train.training_session": "MonitoredTrainingSession",
    "minigraph.formats.events": "summary_iterator",
    "minigraph.formats.graphs.message_files": "write_graph",
    "minigraph.formats.graphs.meta_graph": "export_meta_graph",
    "minigraph.formats.protos": """
        BytesList ClusterDef Example Feature FeatureList FeatureLists Features FloatList Int64List JobDef SaverDef
        SequenceExample ServerDef
    """,
}
_lazy = _LazyNames(__name__, _MEMBERS)
__all__ += _lazy.names
__getattr__ = _lazy.load
__dir__ = _lazy.with_loaded
