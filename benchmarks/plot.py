"""Draws the speed-ups in a file that `run.py --save` wrote: plot.py RESULTS IMAGE."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from report import PEERS, keep_fastest, speed_up
from systems import TF_SESSIONS


def main(results, image):
    rows = {}
    for record in map(json.loads, Path(results).read_text().splitlines()):
        keep_fastest(rows.setdefault(record["workload"], {}), record)
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes = figure.subplots()
    for shift, rivals, label in ((-0.2, PEERS, "against the fastest peer"), (0.2, TF_SESSIONS, "against TensorFlow")):
        ratios = [speed_up(row, rivals) for row in rows.values()]
        places = [number + shift for number in range(len(rows))]
        bars = axes.barh(places, [ratio - 1 for ratio in ratios], 0.4, left=1, label=label)
        axes.bar_label(
            bars, [f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x" for ratio in ratios], padding=2, size=8
        )
    axes.set_yticks(range(len(rows)), rows)
    axes.set(xscale="log", xlim=(0.5, 4000), xlabel="minigraph's speed-up")
    axes.invert_yaxis()
    axes.legend(loc="center right")
    figure.savefig(image, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
