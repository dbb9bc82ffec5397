"""Turn measurements into Markdown tables and a list of failures."""

from __future__ import annotations

import math
from typing import Any, Callable, Dict, Sequence

from costs import floor_seconds, step_cost
from systems import SYSTEMS, TF_SESSIONS

Record = Dict[str, Any]
Row = Dict[str, Record]  # by system
Results = Dict[str, Row]  # by workload

PEERS = tuple(name for name in SYSTEMS if name != "minigraph")
LOSS_TOLERANCE = 2e-4  # relative; training moves every loss by much more than this
DRIFT_TOLERANCE = 1e-2
NOISY_RATIO = 1.15  # the median of all windows over that of the quietest
NOISY_LOAD = 0.15  # cores used by others during the timing


def _timed(row: Row, systems: Sequence[str]) -> list[str]:
    return [name for name in systems if "step_s" in row.get(name, {})]


def _agree(record: Record, reference: Record) -> bool:
    pairs = [(a, b, LOSS_TOLERANCE) for a, b in zip(record["losses"], reference["losses"])]
    pairs += [(record["drifts"].get(name, math.nan), b, DRIFT_TOLERANCE) for name, b in reference["drifts"].items()]
    return all(math.isclose(a, b, rel_tol=tolerance) for a, b, tolerance in pairs)


def row_failures(row: Row) -> list[str]:
    """Crashes, and disagreements with the first peer measured (TensorFlow 1.15 when it is there)."""
    failures = [f"{name}: {record['error']}" for name, record in row.items() if "error" in record]
    timed = _timed(row, (*PEERS, "minigraph"))
    for name in timed[1:]:
        record, reference = row[name], row[timed[0]]
        if not _agree(record, reference):
            failures.append(
                f"{name} disagrees with {timed[0]}: losses {record['losses']} against {reference['losses']}, "
                f"averages moved {record['drifts']} against {reference['drifts']}"
            )
    return failures


def fastest(row: Row, systems: Sequence[str]) -> str | None:
    return min(_timed(row, systems), key=lambda name: row[name]["step_s"], default=None)


def keep_fastest(row: Row, record: Record) -> None:
    """On a shared machine noise only adds time. A crash counts for more than any figure."""
    row[record["system"]] = min(row.get(record["system"], record), record, key=lambda each: each.get("step_s", 0))


def speed_up(row: Row, rivals: Sequence[str]) -> float | None:
    rival = fastest(row, rivals)
    if rival is None or "minigraph" not in row or row_failures(row):
        return None
    return row[rival]["step_s"] / row["minigraph"]["step_s"]


def mean_speed_up(results: Results, rivals: Sequence[str]) -> float | None:
    """The geometric mean, or None unless every row has a speed-up."""
    ratios = [speed_up(row, rivals) for row in results.values()]
    return math.exp(sum(map(math.log, ratios)) / len(ratios)) if ratios and None not in ratios else None


def ratio_text(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def _cells(row: Row, systems: Sequence[str], show: Callable[[Record], str]) -> list[str]:
    return ["-" if name not in row else "FAIL" if "error" in row[name] else show(row[name]) for name in systems]


def _step_text(record: Record) -> str:
    noisy = record["overall_step_s"] > NOISY_RATIO * record["step_s"] or record["others_load"] > NOISY_LOAD
    return f"{record['step_s'] * 1e3:.3g}" + ("~" if noisy else "")


def _step_table(results: Results, systems: Sequence[str], variant: str) -> str:
    header = ["workload", *systems, "floor", "fastest peer", "check"]
    rows = []
    for workload, row in results.items():
        check = "FAIL" if row_failures(row) else "agree" if len(row) > 1 else "unchecked"
        floor = f"{floor_seconds(step_cost(workload, variant)) * 1e3:.2g}"
        rows.append([workload, *_cells(row, systems, _step_text), floor, fastest(row, PEERS) or "-", check])
    if "minigraph" in systems:
        rows.append(["geomean"] + [""] * (len(header) - 1))
        for title, rivals in (("vs best", PEERS), ("vs TF", TF_SESSIONS)):
            header.append(title)
            ratios = [speed_up(row, rivals) for row in results.values()] + [mean_speed_up(results, rivals)]
            for cells, ratio in zip(rows, ratios):
                cells.append(ratio_text(ratio))
    return table(header, rows)


def render(results: Results, variant: str) -> str:
    systems = [name for name in SYSTEMS if any(name in row for row in results.values())]
    sections = [f"Median step, ms ({variant} sizes; ~ marks a noisy figure)", _step_table(results, systems, variant)]
    if "matmul" in results:
        row, gflop = results["matmul"], step_cost("matmul", variant).flops / 1e9
        sections.append(
            "matmul GFLOP/s: " + ", ".join(f"{name} {gflop / row[name]['step_s']:.0f}" for name in _timed(row, systems))
        )
    for title, show in (
        ("First step, s (build excluded, compile included)", lambda record: f"{record['first_step_s']:.3f}"),
        ("Peak RSS, MiB", lambda record: f"{record['peak_rss_mb']:.0f}"),
    ):
        rows = [[workload, *_cells(row, systems, show)] for workload, row in results.items()]
        sections += [title, table(["workload", *systems], rows)]
    return "\n\n".join(sections)
