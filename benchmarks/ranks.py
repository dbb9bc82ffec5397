"""Times the `transformer` workload on several single-threaded ranks against one, and weighs each rank's variables."""

import argparse
import contextlib
import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import problems
import tf_workloads

MODES = {
    "one": "one process",
    "mirrored": "MultiWorkerMirroredStrategy",
    "batch": "mesh, batch split",
    "weights": "mesh, batch and weights split",
}


def build(tf, mode, problem, rank, ranks):
    """The fetches of a step, and the feeds for each batch."""
    batches, strategy = problem.batches, None
    if mode == "mirrored":
        strategy = tf.distribute.experimental.MultiWorkerMirroredStrategy()
        batches = [[np.split(x, ranks)[rank] for x in batch] for batch in batches]
    problem = problem._replace(size=SimpleNamespace(**{**vars(problem.size), "batch": len(batches[0][0])}))
    inputs = [tf.placeholder(tf.as_dtype(x.dtype), x.shape) for x in batches[0]]
    with strategy.scope() if strategy else contextlib.nullcontext():
        variables = {name: tf.get_variable(name, initializer=value) for name, value in problem.weights.items()}
    for tensor in {"batch": inputs, "weights": [*inputs, *variables.values()]}.get(mode, ()):
        tf.sharding.split(tensor, 0, ranks)

    def step():
        return tf_workloads.transformer(tf, problem, variables, *inputs)[:2]

    loss, train = strategy.run(step) if strategy else step()
    return [strategy.reduce("MEAN", loss) if strategy else loss, train], [dict(zip(inputs, x)) for x in batches]


def work(mode, copies, steps):
    import minigraph as tf
    from minigraph.framework import job

    rank, ranks = job.place()
    problem = problems.make_problem("transformer", "standard")
    problem = problem._replace(batches=[[np.concatenate([x] * copies) for x in batch] for batch in problem.batches])
    fetches, feeds = build(tf, mode, problem, rank, ranks)
    with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=1)) as session:
        session.run(tf.global_variables_initializer())
        losses, seconds = [], []
        for number in range(steps):
            start = time.perf_counter()
            losses.append(float(session.run(fetches, feeds[number % len(feeds)])[0]))
            seconds.append(time.perf_counter() - start)
        state = sum(array.nbytes for array in session._storage.arrays.values())
    if rank == 0:
        rate = copies * problem.size.batch / statistics.median(seconds[3:])
        print(json.dumps({"rate": rate, "state": state, "loss": losses[4]}))


def launch(mode, ranks, copies, steps):
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
    command = [sys.executable, __file__, "--work", mode, "--copies", str(copies), "--steps", str(steps)]
    launcher = [] if mode == "one" else [mpiexec, "-n", str(ranks)]
    return json.loads(subprocess.run([*launcher, *command], stdout=subprocess.PIPE, text=True, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=3, help="the modes take turns, and each one's best round counts")
    parser.add_argument("--grow", action="store_true", help="give each rank a whole batch instead of a share of one")
    parser.add_argument("--work", choices=MODES, help=argparse.SUPPRESS)
    parser.add_argument("--copies", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        work(options.work, options.copies, options.steps)
        return
    copies = {mode: options.ranks if options.grow and mode != "one" else 1 for mode in MODES}
    rounds = [
        {mode: launch(mode, options.ranks, copies[mode], options.steps) for mode in MODES}
        for _ in range(options.rounds)
    ]
    best = {mode: max((each[mode] for each in rounds), key=lambda found: found["rate"]) for mode in MODES}
    print(f"{'':32}{'sequences/s':>12}{'speed-up':>10}{'state per rank':>16}{'fifth loss':>12}")
    for mode, found in best.items():
        speed_up, share = (found[key] / best["one"][key] for key in ("rate", "state"))
        print(f"{MODES[mode]:32}{found['rate']:12.0f}{speed_up:9.2f}x{share:16.0%}{found['loss']:12.5f}")
        # The strategy adds up the replicas' mean losses, a scale that only Adam's epsilon notices.
        if abs(found["loss"] / best["one"]["loss"] - 1) > 1e-3:
            sys.exit("This mode does not train as one process does.")


if __name__ == "__main__":
    main()
