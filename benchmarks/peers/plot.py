"""Draws what `winnow bench --json` printed: evidence against budget, or, for replay, cost against retention."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with colour blindness can tell apart. Winnow has the first.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#777777", "#000000"]
MARKERS = "osD^vPX*<>"

# A mean with its interval, as the report has it.
Measured = dict[str, Any]
Point = tuple[Measured, Measured]
# A panel's title and axes' labels, and in it each system's points by budget.
Panels = dict[tuple[str, str, str], dict[str, dict[int, Point]]]


def collect(reports: list[dict[str, Any]], retention: list[str]) -> Panels:
    panels: Panels = defaultdict(lambda: defaultdict(dict))
    for report in reports:
        for row in report["rows"]:
            figures = {f["name"]: f for f in row["figures"]}
            if played := re.fullmatch(r"(.+) at (\d+)", row["group"]):
                for name in (name for name in retention if name in figures):
                    panel = played[1], "cost, as a share of sending everything", f"{name} kept"
                    panels[panel][row["system"]][int(played[2])] = figures["cost ratio"], figures[name]
            for name, figure in figures.items():
                if row["group"] == "all" and (asked := re.fullmatch(r"evidence@(\d+)", name)):
                    budget, panel = int(asked[1]), (report["suite"], "budget, tokens", "evidence in the prompt")
                    panels[panel][row["system"]][budget] = dict.fromkeys(("mean", "low", "high"), budget), figure
    return panels


def draw(axes: Axes, series: dict[str, dict[int, Point]], systems: list[str]) -> None:
    for system, by_budget in series.items():
        xs, ys = zip(*(by_budget[budget] for budget in sorted(by_budget)), strict=True)
        i = systems.index(system)
        axes.errorbar(
            [x["mean"] for x in xs],
            [y["mean"] for y in ys],
            yerr=[[max(0, y["mean"] - y["low"]) for y in ys], [max(0, y["high"] - y["mean"]) for y in ys]],
            label=system,
            color=COLOURS[i % len(COLOURS)],
            marker=MARKERS[i % len(MARKERS)],
            linewidth=2.2 if system == "winnow" else 1.2,
            elinewidth=0.7,
            zorder=3 if system == "winnow" else 2,
        )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def plot(panels: Panels) -> Figure:
    systems = sorted(dict.fromkeys(s for series in panels.values() for s in series), key=lambda s: s != "winnow")
    columns = len(panels) if len(panels) <= 3 else 2
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(3.6 * columns + 1.8, 3.3 * rows), layout="constrained")
    legend: dict[str, Any] = {}
    for i, ((title, x_label, y_label), series) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, i + 1, title=title, xlabel=x_label, ylabel=y_label)
        draw(axes, series, systems)
        if x_label.startswith("budget"):
            budgets = sorted({budget for points in series.values() for budget in points})
            axes.set_xscale("log")
            axes.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
            axes.minorticks_off()
        else:
            axes.set_xlim(left=0)
        handles, labels = axes.get_legend_handles_labels()
        legend.update(zip(labels, handles, strict=True))
    figure.legend([legend[s] for s in systems], systems, loc="outside right center", frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", help="each suite in them gets a panel")
    parser.add_argument("--out", type=Path, required=True, help="an .svg or .png file")
    parser.add_argument("--retention", nargs="+", default=["identifiers", "lines"], help="replay's figures to draw")
    args = parser.parse_args()
    try:
        panels = collect([json.loads(path.read_bytes()) for path in args.reports], args.retention)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"want what `winnow bench --json` prints: {error!r}")
    if not panels:
        parser.error("the reports have neither evidence at a budget nor a replay")
    # Text stays text, and the same reports give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "winnow", "text.parse_math": False})
    plot(panels).savefig(args.out, metadata={"Date": None})


if __name__ == "__main__":
    main()
