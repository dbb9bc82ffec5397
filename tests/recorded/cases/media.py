"""Warps and regions of images, sound files, and rounding to levels."""

import numpy as np

MAZE = np.random.RandomState(0).randint(0, 5, (2, 9, 12)) // 2
NAMES = {
    "im": lambda b: b.contrib.image,
    "q": lambda b: b.tf.quantization,
    "maze": lambda b: MAZE,
    "wav": lambda b: b.tf.audio.encode_wav([[0.5, -1.5], [1.0, 2.5 / 32768], [-0.3, -2.5 / 32768]], 8000),
    "wide": lambda b: lambda *shape: b.x(*shape, dtype="float64"),
    "fixed": lambda b: lambda *shape: b.x(*shape, unknown=0),
}

EXPRESSIONS = """
    im.dense_image_warp(x(2, 4, 5, 2), x(2, 4, 5, 2) * 3)
    im.dense_image_warp(x(1, 3, 3, 1), given(np.zeros([1, 3, 3, 2])))
    bad im.dense_image_warp(x(1, 1, 3, 1), x(1, 1, 3, 2))
    [im.interpolate_spline(wide(2, 5, 2), wide(2, 5, 3), wide(2, 4, 2), n, 0.1 * (n % 2)) for n in (2, 3, 4, 6)]
    no gradient im.interpolate_spline(wide(2, 5, 2), wide(2, 5, 3), wide(2, 4, 2), 1)
    [im.sparse_image_warp(fixed(2, 5, 6, 1), fixed(2, 4, 2) * 2 + 2, fixed(2, 4, 2) * 2 + 2, 2, 0.5, n) for n in (0, 2)]
    in full im.connected_components(fed(maze)), im.connected_components(fed(maze[0] > 0, "bool"))
    in full im.connected_components([["a", "", "a"], ["a", "b", "b"]]), im.connected_components(tf.ones([2, 1, 1]))
    bad im.connected_components(x(3))
    in full no gradient im.bipartite_match(x(5, 4), -1.0), im.bipartite_match(x(3, 4), 2.0)
    in full no gradient im.bipartite_match(x(4, 4), -1.0, 2)
    in full no gradient im.bipartite_match(x(3, 2), 0.0), im.bipartite_match(x(0, 2), -1.0)
    in full wav, [tuple(tf.audio.decode_wav(wav, *sizes)) for sizes in ((), (1, 2), (3, 5))]
    bad tf.audio.decode_wav("RIFX and more")
    bad tf.audio.decode_wav(tf.substr(wav, 0, 50))
    bad tf.audio.encode_wav(x(3), 8000)
    no gradient q.fake_quant_with_min_max_args_gradient(x(9), x(9), -0.3, 0.5, 3)
    no gradient tuple(q.fake_quant_with_min_max_vars_gradient(x(3, 4), x(3, 4), -0.3, 0.5, 3, True))
    no gradient tuple(tf.fake_quant_with_min_max_vars_per_channel_gradient(x(5, 2), x(5, 2), -p(2), p(2), 4))
    [q.quantize_and_dequantize(x(20), 0.0, 0.0, signed, 3) for signed in (True, False)]
    q.quantize_and_dequantize(x(3) * 0, 0.0, 0.0)
    [q.quantize_and_dequantize(x(20), -0.7, 0.2, True, 4, True, narrow_range=narrow) for narrow in (False, True)]
    q.quantize_and_dequantize(x(20), -0.1, 0.6, True, 4, True)
    in full q.quantize_and_dequantize(given([-1.5, -0.5, 0.5, 2.5, 9]), -4.0, 3.0, True, 3, True)
    in full q.quantize_and_dequantize(given([-1.5, -0.5, 0.5, 2.5, 9]), -4.0, 3.0, True, 3, True, "HALF_UP")
    bad q.quantize_and_dequantize(x(3), 1.0, 0.0, range_given=True)
"""
