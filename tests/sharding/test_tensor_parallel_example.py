import runpy
from pathlib import Path


def test_the_split_transformer_learns_with_two_all_reduces_each_way(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tensor_parallel.py"))["main"](steps=150, layers=1)
    traffic, first_step, *_, last_step = capsys.readouterr().out.splitlines()
    assert traffic == f"each step has 4 x all_reduce of {32 * 8 * 48 * 4} bytes"
    assert first_step.startswith("step")
    assert float(last_step.split()[-1]) > 0.95
