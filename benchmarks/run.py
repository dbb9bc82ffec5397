#!/usr/bin/env python3
"""Time minigraph beside its peers. Needs only the standard library; see docs/performance.md for the method.

Exits 1 on a crash, a missing system, a disagreement between systems or a missed threshold.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import footprint
import report
from report import Record, Results
from sizes import VARIANTS
from systems import SYSTEMS, TF_SESSIONS, WORKLOADS

WORKER = Path(__file__).resolve().with_name("worker.py")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="default: " + " ".join(WORKLOADS))
    parser.add_argument("--variant", choices=VARIANTS, default="standard")
    parser.add_argument(
        "--systems", default=",".join(SYSTEMS), help="comma-separated, may be empty; default: %(default)s"
    )
    parser.add_argument("--seconds", type=float, default=2.0, help="steady timing per figure (default: %(default)s)")
    parser.add_argument(
        "--rematches",
        type=int,
        default=2,
        help="further turns for minigraph and the fastest peer (default: %(default)s)",
    )
    parser.add_argument("--timeout", type=float, default=300, help="seconds allowed to one subprocess")
    parser.add_argument(
        "--at-least-vs-best", type=float, metavar="X", help="least geomean speed-up over the fastest peer"
    )
    parser.add_argument(
        "--at-least-vs-tf", type=float, metavar="X", help="least geomean speed-up over the best TF Session"
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="append each measurement to this JSON-lines file")
    parser.add_argument("--load", type=Path, metavar="FILE", help="take the peers not in --systems from this file")
    parser.add_argument("--footprint", action="store_true", help="report import time and installed size instead")
    arguments = parser.parse_args()
    arguments.systems = [name for name in arguments.systems.split(",") if name]
    arguments.workloads = arguments.workloads or list(WORKLOADS)
    unknown = (set(arguments.systems) - set(SYSTEMS)) | (set(arguments.workloads) - set(WORKLOADS))
    if unknown:
        parser.error("unknown system or workload: " + ", ".join(sorted(unknown)))
    if arguments.load and not arguments.load.is_file():
        parser.error(f"no such file: {arguments.load}")
    return arguments


def measure(name: str, workload: str, arguments: argparse.Namespace) -> Record:
    """Run a fresh process with empty compile caches, so first step and peak RSS are this workload's own."""
    system = SYSTEMS[name]
    if not shutil.which(system.python):
        return {"error": "its interpreter is missing"}
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "record.json")
        command = [system.python, str(WORKER), name, workload, arguments.variant, str(arguments.seconds), str(output)]
        environment = {**system.process_environment(), "XDG_CACHE_HOME": scratch, "TORCHINDUCTOR_CACHE_DIR": scratch}
        try:
            process = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=arguments.timeout
            )
        except subprocess.TimeoutExpired:
            return {"error": f"timed out after {arguments.timeout:g} s"}
        if process.returncode == 0:
            return json.loads(output.read_text())
    last_lines = process.stderr.strip().splitlines()[-20:]
    print("\n".join(last_lines), file=sys.stderr)
    return {"error": f"exit {process.returncode}: " + "".join(last_lines[-1:])}


def collect(arguments: argparse.Namespace) -> Results:
    results: Results = {workload: {} for workload in arguments.workloads}
    for record in map(json.loads, arguments.load.read_text().splitlines() if arguments.load else ()):
        is_wanted = record["variant"] == arguments.variant and record["workload"] in results
        if is_wanted and record["system"] in report.PEERS and record["system"] not in arguments.systems:
            report.keep_fastest(results[record["workload"]], record)

    def play(name: str, workload: str) -> None:
        print(f"{workload} on {name}", file=sys.stderr, flush=True)
        record = {"system": name, "workload": workload, "variant": arguments.variant}
        record.update(measure(name, workload, arguments))
        report.keep_fastest(results[workload], record)
        if arguments.save:
            with arguments.save.open("a") as file:
                print(json.dumps(record), file=file)

    for workload, row in results.items():
        for name in arguments.systems:
            if workload in SYSTEMS[name].workloads:
                play(name, workload)
        rival = report.fastest(row, report.PEERS)
        for name in [rival, "minigraph"] * arguments.rematches if rival and "minigraph" in row else ():
            play(name, workload)
    return results


def main() -> int:
    arguments = parse_arguments()
    if arguments.footprint:
        return footprint.main(arguments.systems)
    results = collect(arguments)
    print(report.render(results, arguments.variant))
    failures = [f"{workload}: {text}" for workload, row in results.items() for text in report.row_failures(row)]
    for title, rivals, least in (
        ("the fastest peer", report.PEERS, arguments.at_least_vs_best),
        ("the best TF Session", TF_SESSIONS, arguments.at_least_vs_tf),
    ):
        mean = report.mean_speed_up(results, rivals)
        if least is not None and (mean is None or mean < least):
            found = "unknown (a row failed, or lacks minigraph or a rival)" if mean is None else report.ratio_text(mean)
            failures.append(f"speed-up over {title} is {found}, wanted {least:g}x")
    print("\n" + "\n".join([f"FAIL {text}" for text in failures] or ["PASS"]))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
