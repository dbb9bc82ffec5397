"""`contrib.image`."""

NAMES = {"im": lambda b: b.contrib.image, "dense_to_sparse": lambda b: b.contrib.layers.dense_to_sparse}

EXPRESSIONS = """
    [im.rotate(x(2, 5, 6, 2), [0.3, -2.0], how) for how in ("NEAREST", "BILINEAR")]
    im.rotate(x(5, 6, unknown=0), 1.0), im.translate(x(5, 6, 3), [1.5, -0.5]), im.translate(x(2, 4, 4, 1), [1, 2])
    im.transform(x(2, 5, 6, 1), [0.9, 0.2, -1.0, 0.1, 1.2, 0.4, 0.02, -0.03], "BILINEAR", [4, 7])
    no gradient im.translate(fed(np.arange(24).reshape(4, 6) * 9, "uint8"), [0.25, 1.5], "BILINEAR")
    im.compose_transforms(x(2, 8) / 4, x(2, 8) / 4), im.flat_transforms_to_matrices(x(8, unknown=0))
    im.angles_to_projective_transforms(x(3), 4.0, 7.0), im.translations_to_projective_transforms(x(3, 2))
    bad im.rotate(x(3), 1.0)
    bad im.transform(x(3, 3), x(1, 1, 8))
    dense_to_sparse(fed([[1, 0, 2], [0, 0, 3]])), dense_to_sparse(fed([[1, 0, 2], [2, 0, 3]]), eos_token=2)
    im.matrices_to_flat_transforms(p(2, 3, 3))
"""
