"""Records what the programs of this folder compute. Run it with an interpreter that has TensorFlow 1.15."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
RECORDED = FOLDER / "recorded.json"
PROGRAMS = ["tagger", "gan", "gcn", "maml"]


def observe(tf, command, program, train_dir):
    """Runs a program, and gives the losses that it prints, the variables that it saves and the tags that it logs."""
    arguments = [*command, str(FOLDER / f"{program}.py"), f"--train_dir={train_dir}"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    lines = [line.split() for line in done.stdout.splitlines()]
    events = [event for path in Path(train_dir).glob("events.*") for event in tf.train.summary_iterator(str(path))]
    return {
        "losses": [float(word) for line in lines if line[:1] == ["losses"] for word in line[1:]],
        "variables": dict(tf.train.list_variables(str(train_dir))),
        "tags": sorted({value.tag for event in events for value in event.summary.value}),
    }


def observe_all(tf, command, folder):
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(PROGRAMS, pool.map(lambda name: observe(tf, command, name, Path(folder, name)), PROGRAMS)))


def main():
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as folder:
        results = observe_all(tf, [sys.executable], folder)
    lines = [f"{json.dumps(program)}: {json.dumps(result)}" for program, result in results.items()]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
