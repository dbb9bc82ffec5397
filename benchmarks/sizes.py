"""The sizes of each workload, in two variants: round numbers, and numbers that suit no vector width or tile.

`convs` entries are (kernel, stride, channels). A workload with a `model` is that model under other conditions.
"""

from __future__ import annotations

from types import SimpleNamespace

_STANDARD = {
    "overhead": {"batch": 8},
    "policy": {"batch": 1, "widths": (17, 64, 64, 6)},
    "pinn": {"batch": 2000, "widths": (2, *[20] * 8, 1)},
    "ema": {"variables": 50, "shape": (400, 500)},
    "cnn": {"batch": 32, "image": 32, "convs": ((3, 1, 32), (3, 1, 64), (3, 1, 64)), "classes": 10},
    "transformer": {"batch": 16, "seq": 64, "width": 128, "heads": 4, "layers": 2, "vocab": 1000},
    "mlp": {"batch": 128, "widths": (784, 256, 256, 10)},
    "lstm": {"batch": 32, "steps": 50, "inputs": 32, "units": 128, "classes": 10},
    "matmul": {"m": 1024, "k": 1024, "n": 1024},
    "embedding": {"batch": 4096, "users": 200_000, "items": 50_000, "width": 64},
    "resnet": {"batch": 32, "image": 32, "channels": (16, 32, 64), "blocks": 3, "classes": 10},
    "loop": {"steps": 10_000},
}
_AWKWARD = {
    "overhead": {"batch": 11},
    "policy": {"batch": 1, "widths": (23, 75, 51, 5)},
    "pinn": {"batch": 1733, "widths": (2, *[27] * 6, 1)},
    "ema": {"variables": 61, "shape": (331, 509)},
    "cnn": {"batch": 27, "image": 29, "convs": ((5, 1, 21), (3, 1, 50), (3, 1, 75)), "classes": 13},
    "transformer": {"batch": 13, "seq": 75, "width": 138, "heads": 3, "layers": 2, "vocab": 1117},
    "mlp": {"batch": 101, "widths": (617, 301, 203, 26)},
    "lstm": {"batch": 21, "steps": 47, "inputs": 39, "units": 150, "classes": 7},
    "matmul": {"m": 1009, "k": 1117, "n": 941},
    "embedding": {"batch": 3001, "users": 180_001, "items": 60_013, "width": 50},
    "resnet": {"batch": 25, "image": 27, "channels": (18, 36, 72), "blocks": 3, "classes": 13},
    "loop": {"steps": 9973},
}


def resnet_blocks(size: SimpleNamespace) -> list[tuple[str, int, int, int]]:
    """The name, stride, input channels and output channels of each residual block."""
    widths = [channels for channels in size.channels for _ in range(size.blocks)]
    pairs = enumerate(zip(widths[:1] + widths, widths))
    return [(f"block{index}", 1 + (inputs != outputs), inputs, outputs) for index, (inputs, outputs) in pairs]


def _sizes(table):
    derived = {
        "varying": {**table["mlp"], "model": "mlp", "batch_changes": (-37, 5, 41, -9)},
        "pinn64": {**table["pinn"], "model": "pinn", "dtype": "float64"},
    }
    usual = {"dtype": "float32", "batch_changes": ()}
    return {name: SimpleNamespace(**{**usual, "model": name, **own}) for name, own in {**table, **derived}.items()}


_VARIANTS = {"standard": _sizes(_STANDARD), "awkward": _sizes(_AWKWARD)}
VARIANTS = tuple(_VARIANTS)
SIZES = {name: {variant: sizes[name] for variant, sizes in _VARIANTS.items()} for name in _VARIANTS["standard"]}
