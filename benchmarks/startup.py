"""Measures how long a process takes to give its first result, and how building and compiling grow with the graph."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from report import table
from systems import SYSTEMS

_FIRST_RESULT = """
import sys, problems, worker
problem = problems.make_problem(sys.argv[2], "standard")
worker.load_builder(sys.argv[1])(problem.size.model, problem).step(problem.batches[0])
"""
_REPEATS = 3


def first_result_seconds(name, workload):
    """From starting the process to its end, with caches that an earlier run has filled."""
    system, times = SYSTEMS[name], []
    with tempfile.TemporaryDirectory() as cache:
        environment = {**system.process_environment(), "XDG_CACHE_HOME": cache}
        command = [system.python, "-c", _FIRST_RESULT + "import os; os._exit(0)", name, workload]
        for _ in range(1 + _REPEATS):
            start = perf_counter()
            subprocess.run(command, cwd=Path(__file__).parent, env=environment, check=True, capture_output=True)
            times.append(perf_counter() - start)
    return min(times[1:])


def unrolled_seconds(op_count):
    """Builds, compiles and runs the training step of an unrolled recurrent network of about this many ops."""
    import numpy as np

    import minigraph as tf

    def build(steps):
        state = x = tf.placeholder(tf.float32, [8, 16])
        weights, bias = tf.get_variable("weights", [16, 16]), tf.get_variable("bias", [16])
        for _ in range(steps):
            state = tf.tanh(tf.matmul(state, weights) + bias) * x
        return x, tf.train.AdamOptimizer().minimize(tf.reduce_sum(state))

    def size(steps):
        with tf.Graph().as_default() as graph:
            build(steps)
        return graph.version

    steps = op_count * 10 // (size(20) - size(10))
    start = perf_counter()
    with tf.Graph().as_default() as graph, tf.Session() as session:
        x, train = build(steps)
        session.run(tf.global_variables_initializer())
        session.run(train, {x: np.ones((8, 16), np.float32)})
        return graph.version, perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["mlp", "cnn", "transformer"])
    parser.add_argument("--systems", default="minigraph,tf115,tf2")
    parser.add_argument("--ops", type=int, help="measure only a graph of this size, in this process")
    arguments = parser.parse_args()
    if arguments.ops:
        print("{} {:.2f}".format(*unrolled_seconds(arguments.ops)))
        return
    systems = arguments.systems.split(",")
    rows = [[each, *(f"{first_result_seconds(name, each):.2f}" for name in systems)] for each in arguments.workloads]
    print("From process start to the first result with warm caches, s\n", table(["workload", *systems], rows), sep="\n")
    rows = []
    for count in (500, 5000, 50000):
        with tempfile.TemporaryDirectory() as cache:
            environment = {**SYSTEMS["minigraph"].process_environment(), "XDG_CACHE_HOME": cache}
            command = [SYSTEMS["minigraph"].python, __file__, "--ops", str(count)]
            rows.append(subprocess.check_output(command, env=environment, text=True).split())
    print("\nBuilding, compiling and one step, with an empty cache\n", table(["ops", "s"], rows), sep="\n")


if __name__ == "__main__":
    sys.exit(main())
