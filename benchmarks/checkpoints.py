"""Times the saving and restoring of a large model, against a plain synced write and against TensorFlow. Needs Linux.

    python benchmarks/checkpoints.py [--megabytes 1024] [--directory DIR] [--tensorflow PYTHON ...]

Each library runs in a process of its own, so this file keeps to what TensorFlow 1.15's Python 3.7 understands. Restores
read from the page cache. TensorFlow does not sync its saves.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

VARIABLE_COUNT = 64


def resident_bytes(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith(field))


def measure(action):
    """The seconds that `action` takes, and the most bytes by which it raises the resident memory."""
    with open("/proc/self/clear_refs", "w") as references:
        references.write("5")  # Resets this process's peak.
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    action()
    return time.perf_counter() - start, resident_bytes("VmHWM") - before


def write_plainly(path, block):
    with open(path, "wb") as file:
        for _ in range(VARIABLE_COUNT):
            file.write(block.data)
        file.flush()
        os.fsync(file.fileno())


def work(arguments):
    """Prints the median time and the peak memory of each action. They take turns, so that all meet the same load."""
    is_ours = arguments.worker == "minigraph"
    if is_ours:
        import minigraph as tf
    else:
        import tensorflow.compat.v1 as tf

        tf.disable_v2_behavior()
    block = np.random.RandomState(0).rand((arguments.megabytes << 18) // VARIABLE_COUNT).astype(np.float32)
    variables = [tf.Variable(tf.zeros(block.shape)) for _ in range(VARIABLE_COUNT)]
    saver, root, session = tf.train.Saver(), tf.train.Checkpoint() if is_ours else None, tf.Session()
    for index, variable in enumerate(variables):
        variable.load(block + index, session)
    samples = {}
    for _ in range(arguments.repeats):
        with tempfile.TemporaryDirectory(dir=arguments.directory) as folder:
            prefix = os.path.join(folder, "model")
            found = {"save": measure(lambda prefix=prefix: saver.save(session, prefix, write_meta_graph=False))}
            variables[-1].load(block, session)
            found["restore"] = measure(lambda prefix=prefix: saver.restore(session, prefix))
            assert np.array_equal(session.run(variables[-1]), block + (VARIABLE_COUNT - 1))
            if is_ours:
                root.variables, options = variables, tf.train.CheckpointOptions(enable_async=True)
                found["plain write"] = measure(lambda prefix=prefix: write_plainly(prefix + "-plain", block))
                found["async save"] = measure(lambda prefix=prefix, o=options: root.save(prefix, session, o))
                root.sync()
        for name, sample in found.items():
            samples.setdefault(name, []).append(sample)
    summary = {name: [statistics.median(s for s, _ in each), max(b for _, b in each)] for name, each in samples.items()}
    print(json.dumps([f"{arguments.worker} {tf.__version__}", summary]))


def report(arguments):
    results = []
    for python, library in [(sys.executable, "minigraph"), *((each, "tensorflow") for each in arguments.tensorflow)]:
        done = subprocess.run([python, __file__, *sys.argv[1:], "--worker", library], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        results.append(json.loads(done.stdout.splitlines()[-1]))
    print(f"{arguments.megabytes} MiB in {VARIABLE_COUNT} variables, medians of {arguments.repeats}")
    print(f"{'':20}{'':14}{'seconds':>8}  extra memory / model")
    for library, summary in results:
        for name, (seconds, extra) in summary.items():
            print(f"{library:20}{name:14}{seconds:8.3f}  {extra / (arguments.megabytes << 20):.2f}")
    ours = {name: seconds for name, (seconds, _) in results[0][1].items()}
    print(f"save / plain synced write: {ours['save'] / ours['plain write']:.2f} (goal: at most 1.3)")
    print(f"async save / save: {ours['async save'] / ours['save']:.2f} (goal: under 0.33)")
    for library, summary in results[1:]:
        print(f"restore / that of {library}: {ours['restore'] / summary['restore'][0]:.2f} (goal: at most 1)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--directory", default=os.curdir, help="where to write; it should be on a real disk")
    parser.add_argument(
        "--tensorflow", action="append", default=[], metavar="PYTHON", help="an interpreter that has it"
    )
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    (work if arguments.worker else report)(arguments)


if __name__ == "__main__":
    main()
