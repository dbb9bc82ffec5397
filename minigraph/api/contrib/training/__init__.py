"""`contrib.training`: hyperparameters, bucketed batches, and loops that train and evaluate."""

from minigraph.api.contrib.layers.optimizing import multiply_gradients
from minigraph.api.contrib.training.buckets import bucket, bucket_by_sequence_length
from minigraph.api.contrib.training.feeding import FeedingQueueRunner
from minigraph.api.contrib.training.hparams import HParams, parse_values
from minigraph.api.contrib.training.loops import (
    StopAfterNEvalsHook,
    SummaryAtEndHook,
    evaluate_once,
    evaluate_repeatedly,
    get_or_create_eval_step,
    train,
    wait_for_new_checkpoint,
)
from minigraph.api.contrib.training.placing import GreedyLoadBalancingStrategy, RandomStrategy, byte_size_load_fn
from minigraph.api.contrib.training.sampling import (
    rejection_sample,
    resample_at_rate,
    stratified_sample,
    weighted_resample,
)
from minigraph.api.contrib.training.steps import (
    add_gradients_summaries,
    clip_gradient_norms,
    clip_gradient_norms_fn,
    create_train_op,
)
from minigraph.api.train import checkpoints_iterator

__all__ = [
    "FeedingQueueRunner",
    "GreedyLoadBalancingStrategy",
    "HParams",
    "RandomStrategy",
    "StopAfterNEvalsHook",
    "SummaryAtEndHook",
    "add_gradients_summaries",
    "bucket",
    "bucket_by_sequence_length",
    "byte_size_load_fn",
    "checkpoints_iterator",
    "clip_gradient_norms",
    "clip_gradient_norms_fn",
    "create_train_op",
    "evaluate_once",
    "evaluate_repeatedly",
    "get_or_create_eval_step",
    "multiply_gradients",
    "parse_values",
    "rejection_sample",
    "resample_at_rate",
    "stratified_sample",
    "train",
    "wait_for_new_checkpoint",
    "weighted_resample",
]
