"""Times whole runs of two unmodified libraries, under `minigraph run` and on TensorFlow 1.15.

docs/compatibility.md says how to install them.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

from report import table
from systems import SYSTEMS

_PROGRAMS = {
    "stable-baselines PPO2, 20,000 steps": ["cartpole.py", "PPO2", "20000"],
    "stable-baselines DQN, 20,000 steps": ["cartpole.py", "DQN", "20000"],
    "deepxde, 10,000 Adam steps and L-BFGS-B": ["poisson.py", "10000"],
}


def timed_run(system, libraries, words, folder):
    """The seconds from the start of the process to its end, and what it reached. `folder` holds its caches."""
    launcher = ["-m", "minigraph", "run"] if system == "minigraph" else []
    command = [SYSTEMS[system].python, *launcher, Path(__file__).resolve().parent / "libraries" / words[0], *words[1:]]
    environment = {**SYSTEMS[system].process_environment(), "PYTHONPATH": libraries, "XDG_CACHE_HOME": folder}
    start = perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    seconds = perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed on {system}:\n{done.stderr}")
    found = json.loads(done.stdout.splitlines()[-1])
    return seconds, f"reward {found['reward']:.0f}" if "reward" in found else f"error {found['error']:.0e}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=os.path.abspath, help="the folder with the libraries for minigraph's Python")
    parser.add_argument("theirs", type=os.path.abspath, help="the folder with the libraries for TensorFlow's Python")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the programs whose title has TEXT")
    arguments = parser.parse_args()
    rows = []
    for title, words in _PROGRAMS.items():
        if arguments.k not in title:
            continue
        runs = [("tf115", arguments.theirs), ("minigraph", arguments.ours), ("minigraph", arguments.ours)]
        with tempfile.TemporaryDirectory() as folder:
            # Short runs first, so that no timed run compiles the libraries' Python.
            for system, libraries in runs[:2]:
                with tempfile.TemporaryDirectory() as other:
                    timed_run(system, libraries, [*words[:-1], "20"], other)
            theirs, first, again = (timed_run(*run, words, folder) for run in runs)
        times = [f"{seconds:.1f} s" for seconds, _ in (theirs, first, again)]
        rows.append([title, *times, f"{theirs[0] / first[0]:.1f}x", f"{theirs[1]}; {first[1]}"])
    header = ["Program", "TensorFlow 1.15", "minigraph, empty cache", "minigraph, again", "Gain, empty cache"]
    print(table([*header, "Result: TensorFlow; minigraph"], rows))


if __name__ == "__main__":
    main()
