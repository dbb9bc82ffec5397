"""Complex numbers and `signal`."""

NAMES = {
    "sg": lambda b: b.tf.signal,
    "z": lambda b: lambda *shape, dtype="float32": b.tf.complex(b.x(*shape, dtype=dtype), b.x(*shape, dtype=dtype)),
}

EXPRESSIONS = """
    [f(z(2, 3)) for f in (tf.real, tf.imag, tf.conj, tf.angle, tf.abs, tf.negative, tf.square, tf.exp, tf.log)]
    [f(z(3, dtype="float64")) for f in (tf.sqrt, tf.sin, tf.cos, tf.reciprocal)], tf.complex(x(2, 1), x(1, 3))
    no gradient tf.sign(z(3)), tf.angle(x(4)), tf.imag(x(2)), tf.conj(x(2)), tf.equal(z(2), 1j), tf.abs([3 + 4j])
    z(2, 3) + z(3), z(3) - 1j, (2 + 1j) * z(3), z(2, 3) * z(3), z(3) / (z(3) + 2), tf.add_n([z(2), z(2)])
    (z(3) + 2) ** z(3), tf.abs(tf.complex(x(2) * 0, 0.0))
    (lambda a: a * a + tf.exp(a))(z(3))
    tf.reduce_sum(z(2, 3), 1), tf.cumsum(z(4)), tf.gather(z(3, 2), [2, 0, 2]), tf.tile(z(2), [2]), z(3, 2)[1:, 0]
    no gradient tf.reduce_mean(z(2, 3), 0), tf.where(x(3) > 0, z(3), z(3))
    tf.matmul(z(2, 3), z(3, 2)), tf.matmul(z(3, 2), z(3, 2), adjoint_a=True), tf.matmul(z(3, 2), z(3, 2), True)
    tf.matmul(z(2, 3, 2), z(2, 3, 2), adjoint_b=True), tf.matmul(z(2, 3, 2), z(2, 3, 2), transpose_a=True)
    tf.transpose(z(2, 3), conjugate=True), tf.linalg.adjoint(z(2, 3))
    tf.cast(x(3), tf.complex64), tf.cast(z(3), tf.float32), tf.to_complex128(z(3)), tf.to_complex64(fed([1, 2]))
    bad z(2) * x(2)
    bad tf.complex(fed([1]), fed([1]))
    [f(z(2, 3, 4)) / 4 for f in (tf.fft, tf.ifft, tf.fft2d, tf.ifft2d, sg.fft3d, tf.spectral.ifft3d)]
    sg.rfft(x(2, 6)), sg.rfft(x(2, 6), [9]), sg.rfft2d(x(2, 3, 4), [4, 4])
    sg.irfft(z(2, 4)), sg.irfft(z(2, 4), [7]), sg.irfft2d(z(2, 3, 3))
    no gradient sg.rfft(x(2, 6), [4]), sg.irfft(z(2, 4), [4]), sg.irfft(z(2, 4), [12])
    no gradient sg.irfft3d(sg.rfft3d(x(2, 3, 4)))
    sg.fftshift(x(3, 4, unknown=0)), sg.ifftshift(x(3, 5, unknown=0), 1)
    [f(n, periodic) for f in (sg.hann_window, sg.hamming_window) for n in (1, 6, 7) for periodic in (True, False)]
    sg.frame(x(2, 11), 4, 3), sg.frame(x(7, 2), 4, 2, True, 9, 0), sg.overlap_and_add(x(2, 3, 5), 2)
    sg.stft(x(2, 20), 6, 3), sg.stft(x(20), 6, 4, 10, None, True)
    sg.inverse_stft(z(2, 4, 5), 6, 2, window_fn=sg.inverse_stft_window_fn(2))
    [sg.dct(x(2, 5), *each) / 4 for each in ([1], [2], [3], [2, 7, -1, "ortho"], [3, 3, -1, "ortho"])]
    sg.idct(x(2, 4))
    sg.linear_to_mel_weight_matrix(5, 17, dtype=tf.float64), sg.mfccs_from_log_mel_spectrograms(x(2, 6))
    no gradient sg.rfft3d(x(2, 3, 4), [2, 2, 6])
"""
COMPILED = ("sg.stft",)
