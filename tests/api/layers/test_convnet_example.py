import runpy
from pathlib import Path


def test_the_convolutional_network_learns_to_read_digits(capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "convnet.py"))["main"](steps=80, batch_size=32)
    assert float(capsys.readouterr().out.split()[-1]) > 0.85
