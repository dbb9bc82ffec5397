"""The building blocks of neural networks. None of them is a top-level name."""

from minigraph.ops.nn.activations import crelu as crelu
from minigraph.ops.nn.activations import elu as elu
from minigraph.ops.nn.activations import leaky_relu as leaky_relu
from minigraph.ops.nn.activations import relu as relu
from minigraph.ops.nn.activations import relu6 as relu6
from minigraph.ops.nn.activations import selu as selu
from minigraph.ops.nn.activations import softplus as softplus
from minigraph.ops.nn.activations import softsign as softsign
from minigraph.ops.nn.activations import swish as swish
from minigraph.ops.nn.batch_norm import fused_batch_norm as fused_batch_norm
from minigraph.ops.nn.bias import bias_add as bias_add
from minigraph.ops.nn.bias import relu_layer as relu_layer
from minigraph.ops.nn.bias import xw_plus_b as xw_plus_b
from minigraph.ops.nn.convolutions import atrous_conv2d as atrous_conv2d
from minigraph.ops.nn.convolutions import atrous_conv2d_transpose as atrous_conv2d_transpose
from minigraph.ops.nn.convolutions import conv1d as conv1d
from minigraph.ops.nn.convolutions import conv1d_transpose as conv1d_transpose
from minigraph.ops.nn.convolutions import conv2d as conv2d
from minigraph.ops.nn.convolutions import conv2d_backprop_filter as conv2d_backprop_filter
from minigraph.ops.nn.convolutions import conv2d_backprop_input as conv2d_backprop_input
from minigraph.ops.nn.convolutions import conv2d_transpose as conv2d_transpose
from minigraph.ops.nn.convolutions import conv3d as conv3d
from minigraph.ops.nn.convolutions import conv3d_backprop_filter as conv3d_backprop_filter
from minigraph.ops.nn.convolutions import conv3d_transpose as conv3d_transpose
from minigraph.ops.nn.convolutions import conv_transpose as conv_transpose
from minigraph.ops.nn.convolutions import convolution as convolution
from minigraph.ops.nn.convolutions import depthwise_conv2d as depthwise_conv2d
from minigraph.ops.nn.convolutions import depthwise_conv2d_native as depthwise_conv2d_native
from minigraph.ops.nn.convolutions import (
    depthwise_conv2d_native_backprop_filter as depthwise_conv2d_native_backprop_filter,
)
from minigraph.ops.nn.convolutions import (
    depthwise_conv2d_native_backprop_input as depthwise_conv2d_native_backprop_input,
)
from minigraph.ops.nn.convolutions import separable_conv2d as separable_conv2d
from minigraph.ops.nn.dilation import with_space_to_batch as with_space_to_batch
from minigraph.ops.nn.dropping import dropout as dropout
from minigraph.ops.nn.embeddings import embedding_lookup as embedding_lookup
from minigraph.ops.nn.losses import l2_loss as l2_loss
from minigraph.ops.nn.losses import log_poisson_loss as log_poisson_loss
from minigraph.ops.nn.losses import sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits
from minigraph.ops.nn.losses import softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits
from minigraph.ops.nn.losses import softmax_cross_entropy_with_logits_v2 as softmax_cross_entropy_with_logits_v2
from minigraph.ops.nn.losses import sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits
from minigraph.ops.nn.losses import weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits
from minigraph.ops.nn.pooling import avg_pool as avg_pool
from minigraph.ops.nn.pooling import avg_pool1d as avg_pool1d
from minigraph.ops.nn.pooling import avg_pool3d as avg_pool3d
from minigraph.ops.nn.pooling import avg_pool_v2 as avg_pool_v2
from minigraph.ops.nn.pooling import max_pool as max_pool
from minigraph.ops.nn.pooling import max_pool1d as max_pool1d
from minigraph.ops.nn.pooling import max_pool2d as max_pool2d
from minigraph.ops.nn.pooling import max_pool3d as max_pool3d
from minigraph.ops.nn.pooling import max_pool_v2 as max_pool_v2
from minigraph.ops.nn.pooling import max_pool_with_argmax as max_pool_with_argmax
from minigraph.ops.nn.pooling import pool as pool
from minigraph.ops.nn.probabilities import log_softmax as log_softmax
from minigraph.ops.nn.probabilities import softmax as softmax
from minigraph.ops.nn.response import local_response_normalization as local_response_normalization
from minigraph.ops.nn.statistics import batch_norm_with_global_normalization as batch_norm_with_global_normalization
from minigraph.ops.nn.statistics import batch_normalization as batch_normalization
from minigraph.ops.nn.statistics import moments as moments
from minigraph.ops.nn.statistics import normalize_moments as normalize_moments
from minigraph.ops.nn.statistics import sufficient_statistics as sufficient_statistics
from minigraph.ops.nn.statistics import weighted_moments as weighted_moments
from minigraph.ops.nn.statistics import zero_fraction as zero_fraction

__all__: list[str] = []
