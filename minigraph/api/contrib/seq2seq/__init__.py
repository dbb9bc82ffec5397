"""`contrib.seq2seq`: decoders, attention and beam search."""

from minigraph.api.contrib.seq2seq.alignments import hardmax, monotonic_attention, safe_cumprod
from minigraph.api.contrib.seq2seq.attending import (
    AttentionWrapper,
    AttentionWrapperState,
)
from minigraph.api.contrib.seq2seq.attending import _compute_attention as _compute_attention
from minigraph.api.contrib.seq2seq.beams import (
    BeamSearchDecoder,
    BeamSearchDecoderOutput,
    BeamSearchDecoderState,
    FinalBeamSearchDecoderOutput,
    gather_tree,
    tile_batch,
)
from minigraph.api.contrib.seq2seq.decoding import BasicDecoder, BasicDecoderOutput, Decoder, dynamic_decode
from minigraph.api.contrib.seq2seq.helpers import (
    CustomHelper,
    GreedyEmbeddingHelper,
    Helper,
    InferenceHelper,
    SampleEmbeddingHelper,
    ScheduledEmbeddingTrainingHelper,
    ScheduledOutputTrainingHelper,
    TrainingHelper,
)
from minigraph.api.contrib.seq2seq.loss import sequence_loss
from minigraph.api.contrib.seq2seq.mechanisms import (
    AttentionMechanism,
    BahdanauAttention,
    BahdanauMonotonicAttention,
    LuongAttention,
    LuongMonotonicAttention,
)
from minigraph.api.contrib.seq2seq.mechanisms import _BaseAttentionMechanism as _BaseAttentionMechanism
from minigraph.api.contrib.seq2seq.mechanisms import (
    _BaseMonotonicAttentionMechanism as _BaseMonotonicAttentionMechanism,
)

__all__ = [
    "AttentionMechanism",
    "AttentionWrapper",
    "AttentionWrapperState",
    "BahdanauAttention",
    "BahdanauMonotonicAttention",
    "BasicDecoder",
    "BasicDecoderOutput",
    "BeamSearchDecoder",
    "BeamSearchDecoderOutput",
    "BeamSearchDecoderState",
    "CustomHelper",
    "Decoder",
    "FinalBeamSearchDecoderOutput",
    "GreedyEmbeddingHelper",
    "Helper",
    "InferenceHelper",
    "LuongAttention",
    "LuongMonotonicAttention",
    "SampleEmbeddingHelper",
    "ScheduledEmbeddingTrainingHelper",
    "ScheduledOutputTrainingHelper",
    "TrainingHelper",
    "dynamic_decode",
    "gather_tree",
    "hardmax",
    "monotonic_attention",
    "safe_cumprod",
    "sequence_loss",
    "tile_batch",
]
