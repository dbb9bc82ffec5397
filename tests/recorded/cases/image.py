"""`image`."""

import struct

BOXES = [[0, 0, 1, 1], [0, 0.1, 1, 1.1], [0, 0, 1, 0.5], [1, 3, 0, 2], [0, 2.4, 1, 3.4], [0.5, 0.5, 0.6, 0.6]]

NAMES = {
    "im": lambda b: b.tf.image,
    "u8": lambda b: lambda *shape: b.tf.cast(b.tf.abs(b.x(*shape)) * 255, "uint8"),
    "boxes": lambda b: lambda: b.fed(BOXES, "float32"),
    "scores": lambda b: [0.9, 0.75, 0.6, 0.95, 0.5, 0.3],
    "GIF": lambda b: bytes.fromhex("47494638396102000100800000ff00000a141e2c00000000020001000002024c0a003b"),
    "BMP": lambda b: b"BM" + struct.pack("<I4xIIiiHH24x", 62, 54, 40, 1, 2, 1, 24) + bytes([1, 2, 3, 0, 4, 5, 6, 0]),
    "modes": lambda b: [{}, {"align_corners": True}, {"half_pixel_centers": True}],
    "free": lambda b: lambda *shape: b.x(*shape, unknown=len(shape) - 1),
}

EXPRESSIONS = """
    [im.resize_bilinear(x(2, 4, 7, 2), [9, 3], **mode) for mode in modes]
    [im.resize_bicubic(x(2, 4, 7, 2), [9, 3], **mode) for mode in modes]
    [im.resize_nearest_neighbor(x(2, 4, 7, 2), size, **mode) for mode in modes for size in ([9, 3], [8, 21])]
    no gradient [im.resize_images(free(4, 5, 2), fed([6, 1], unknown=0), method, True) for method in range(4)]
    no gradient [im.resize_area(free(2, 9, 4, 2), size, flag) for flag in (False, True) for size in ([4, 7], [1, 4])]
    no gradient [im.resize(u8(4, 6, 1), size, method) for method in range(4) for size in ([3, 5], [4, 6])]
    im.resize(x(2, 4, 6, 1), [9, 9], preserve_aspect_ratio=True), im.resize_image_with_pad(x(4, 6, 1), 7, 5)
    im.resize_bilinear(x(1, 3, 3, 1, dtype="float64"), [4, 5])
    bad im.resize_images(x(4, 4), [2, 2])
    bad im.resize_images(x(4, 4, 1), [2.0, 2.0])
    bad im.resize_bilinear(x(1, 4, 4, 1), fed([0, 2]))
    bad im.resize_bilinear(x(1, 4, 4, 1), [2, 2], True, half_pixel_centers=True)
    [f(x(*shape)) for f in (im.flip_left_right, im.flip_up_down, im.transpose) for shape in ([2, 3, 2], [2, 3, 4, 1])]
    [im.rot90(x(2, 3, 4, 1), k) for k in (-1, 0, 1, 2, fed(3), fed(5))]
    [im.random_flip_left_right(x(2, 3, 1), seed) for seed in range(1, 5)], im.random_flip_up_down(x(8, 3, 2, 1), 3)
    im.crop_to_bounding_box(free(5, 6, 2), 1, fed(2), 3, 2), im.pad_to_bounding_box(free(2, 3, 2, 1), 1, 0, 5, 4)
    bad im.crop_to_bounding_box(x(1, 5, 6, 2), 3, 0, 3, 2)
    bad im.crop_to_bounding_box(free(1, 5, 6, 2), 3, 0, 3, 2)
    bad im.pad_to_bounding_box(x(1, 5, 6, 2), 1, 0, 5, 6)
    im.central_crop(x(2, 9, 10, 1), 0.5), im.central_crop(free(9, 10, 1), 0.33)
    im.resize_image_with_crop_or_pad(x(2, 7, 3, 1), 4, 6), im.resize_with_crop_or_pad(free(2, 8, 1), 5, fed(3))
    im.crop_and_resize(x(2, 5, 6, 2), p(3, 4) * 1.4 - 0.2, [1, 0, 1], [3, 4], extrapolation_value=2)
    no gradient im.crop_and_resize(u8(2, 5, 6, 2), p(3, 4), [1, 0, 1], [1, 4], "nearest")
    bad im.crop_and_resize(x(2, 5, 6, 2), p(1, 4), [0], fed([0, 4]))
    no gradient im.extract_glimpse(x(2, 9, 9, 1), [3, 2], x(2, 2) / 2)
    no gradient im.extract_glimpse(x(1, 9, 9, 1), [3, 2], fed([[4, 5]], "float32"), False, False)
    no gradient im.draw_bounding_boxes(x(1, 9, 8, 3), [[[0.1, 0.2, 0.8, 0.9], [-0.5, 0.5, 0.6, 1.5], [0, 0, 0.3, 0.3]]])
    tf.extract_image_patches(x(2, 5, 6, 2, unknown=0), [1, 2, 3, 1], [1, 2, 1, 1], [1, 1, 2, 1], "SAME")
    im.extract_patches(x(1, 5, 6, 2, unknown=0), [1, 3, 3, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID")
    tf.extract_volume_patches(x(1, 3, 4, 3, 2, unknown=0), [1, 2, 2, 2, 1], [1, 1, 2, 1, 1], "SAME")
    no gradient [im.convert_image_dtype(u8(2, 3), dtype) for dtype in (tf.float32, tf.uint16, tf.int8, tf.int32)]
    im.convert_image_dtype(p(9), tf.uint8), im.convert_image_dtype(x(9) * 2, tf.uint8, True)
    im.per_image_standardization(x(3, 4, 2)), im.per_image_standardization(x(2, 3, 4, 1))
    no gradient im.per_image_standardization(u8(3, 4, 2)), im.per_image_standardization(tf.ones([2, 2, 1]))
    im.adjust_brightness(x(3, 4, 3), 0.2), im.adjust_gamma(p(3, 4, 3), 0.7, 1.5)
    im.random_brightness(x(2, 2, 3), 0.5, 1)
    no gradient im.adjust_brightness(u8(3, 4, 3), 0.2), im.adjust_gamma(u8(3, 4, 3), 2)
    no gradient im.adjust_contrast(u8(3, 4, 3), 2)
    no gradient im.adjust_contrast(x(2, 3, 4, 3), 0.4), im.random_contrast(p(3, 4, 3), 0.2, 1.8, 1)
    no gradient im.adjust_hue(p(3, 4, 3), -0.3), im.random_hue(x(3, 4, 3), 0.4, 1), im.adjust_hue(u8(3, 4, 3), 0.13)
    no gradient im.adjust_saturation(p(3, 4, 3), 1.7), im.random_saturation(x(3, 4, 3), 0.5, 1.5, 1)
    no gradient im.rgb_to_hsv(p(9, 3)), im.hsv_to_rgb(p(9, 3)), im.rgb_to_hsv([[0.0, 0, 0], [0.5, 0.5, 0.5]])
    [f(p(2, 4, 3)) for f in (im.rgb_to_yiq, im.yiq_to_rgb, im.rgb_to_yuv, im.yuv_to_rgb, im.rgb_to_grayscale)]
    no gradient im.rgb_to_grayscale(u8(3, 4, 3)), im.grayscale_to_rgb(u8(3, 4, 1))
    bad im.random_contrast(x(2, 2, 3), 2, 1)
    im.total_variation(x(3, 4, 2)), im.total_variation(x(2, 3, 4, 2)), im.image_gradients(x(2, 3, 4, 2))
    im.sobel_edges(x(2, 3, 4, 2)), im.psnr(p(2, 3, 4, 2), p(2, 3, 4, 2), 1.0)
    im.ssim(p(2, 12, 13, 2), p(2, 12, 13, 2), 1.0), im.ssim(p(6, 7, 1), p(6, 7, 1), 2.0, 4, 1.0, 0.02, 0.05)
    (lambda a: im.ssim_multiscale(a, a + x(2, 13, 14, 1) / 4, 1.0, [0.2, 0.5, 0.3], 3))(p(2, 13, 14, 1))
    no gradient im.psnr(u8(3, 4, 2), u8(3, 4, 2), 255), im.ssim(u8(11, 11, 1), u8(11, 11, 1), 255)
    [im.non_max_suppression(boxes(), scores, *settings) for settings in ([9], [2], [9, 0.4, 0.55], [0], [9, 0.0])]
    im.non_max_suppression(fed(np.zeros([0, 4]), "float32"), fed([], "float32"), 3)
    no gradient im.non_max_suppression_with_scores(boxes(), scores, 6, 0.7, 0.1, 0.5)
    im.non_max_suppression_padded(boxes(), scores, 7, 0.3, 0.0, True)
    im.non_max_suppression_overlaps(p(6, 6) + np.eye(6), scores, 4)
    no gradient im.combined_non_max_suppression(p(2, 6, 1, 4) * 1.2, p(2, 6, 3), 2, 7, 0.2, 0.4)
    no gradient im.combined_non_max_suppression(p(2, 6, 2, 4), p(2, 6, 2), 2, 7, pad_per_class=True)
    bad im.non_max_suppression(boxes(), scores, 3, 1.5)
    [im.decode_png(im.encode_png(u8(3, 4, have)), want) for have, want in ([1, 0], [2, 0], [4, 3], [1, 3], [3, 4])]
    im.decode_png(im.encode_png(tf.cast(p(3, 4, 1) * 65535, tf.uint16)), dtype=tf.uint16)
    no gradient im.decode_image(im.encode_png(u8(3, 4, 3))), im.decode_image(im.encode_png(u8(3, 4, 3)), 3, tf.float32)
    [im.decode_jpeg(im.encode_jpeg(u8(17, 20, 3)), *each, dct_method="INTEGER_ACCURATE") for each in ([], [1], [3, 2])]
    im.decode_and_crop_jpeg(im.encode_jpeg(u8(17, 20, 1), quality=60), [1, 2, 5, 6], dct_method="INTEGER_ACCURATE")
    im.extract_jpeg_shape(im.encode_jpeg(u8(5, 6, 3))), im.is_jpeg(im.encode_jpeg(u8(5, 6, 3))), im.is_jpeg("GIF89a")
    bad im.decode_jpeg("not an image")
    bad im.encode_jpeg(u8(5, 6, 2))
    no gradient im.decode_gif(GIF), im.decode_bmp(BMP), im.decode_bmp(BMP, 3)
    no gradient tf.shape(im.adjust_jpeg_quality(u8(8, 8, 3), 50)), tf.shape(im.random_jpeg_quality(u8(8, 8, 3), 50, 60))
    im.sample_distorted_bounding_box([5, 7, 3], [[[0.0, 0, 1, 1]]], 1, None, 1.0, [0.9, 1.1], [0.1, 0.2], 3)
"""
COMPILED = ("im.resize_bilinear",)
