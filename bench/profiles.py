"""Draws a performance profile, as SVG, beside each JSON file of scores from qpbench.py or conebench.py.

    profiles.py OUT/netlib.json OUT/families.json

A solver's curve at r is the share of the problems that it solves within r times the time of the fastest solver
(Dolan and Moré, 2002). A wrong answer counts as none.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import ticker
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct with colour blindness. A solver keeps its look in every profile.
STYLES = {
    "admm": ("#0072B2", "-"),
    "clarabel": ("#D55E00", "--"),
    "osqp": ("#009E73", "-."),
    "scs": ("#CC79A7", ":"),
    "highs": ("#E69F00", "--"),
}
OTHER_STYLE = ("#666666", "--")
LEAST_RANGE = 4.0  # so that small differences look small
MARGIN = 1.2  # shows the last step of each curve


def slowdowns(scores: dict[str, dict[str, Any]]) -> dict[str, list[float]]:
    """For each solver, its time over the fastest solver's, on the problems that it solves, in rising order."""
    solved = {
        solver: {name: found["seconds"] for name, found in by_name.items() if found["outcome"] == "solved"}
        for solver, by_name in scores.items()
    }
    return {
        solver: sorted(own[name] / min(times[name] for times in solved.values() if name in times) for name in own)
        for solver, own in solved.items()
    }


def draw(path: Path) -> None:
    kept = json.loads(path.read_text())
    curves, problems = slowdowns(kept["scores"]), max(map(len, kept["scores"].values()))
    right = MARGIN * max([LEAST_RANGE, *(ratios[-1] for ratios in curves.values() if ratios)])
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for solver, ratios in curves.items():
        shares = [count / problems for count in (*range(len(ratios) + 1), len(ratios))]
        colour, dashes = STYLES.get(solver, OTHER_STYLE)
        label = f"{solver}: {len(ratios)} solved"
        axes.step([1, *ratios, right], shares, where="post", color=colour, linestyle=dashes, linewidth=2, label=label)
    axes.set_xscale("log", base=2)
    axes.set(xlim=(1, right), ylim=(0, 1.02), xlabel="Time over the fastest solver's", ylabel="Problems solved")
    tol, limit = kept["settings"]["tol"], kept["settings"]["limit"]
    axes.set_title(f"{path.stem}: {problems} problems, tolerance {tol:g}, limit {limit:g} s", fontsize="medium")
    axes.xaxis.set_major_formatter("{x:,.0f}×")
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e5e5e5")
    figure.legend(loc="outside lower center", ncols=2 if len(curves) > 3 else 3, frameon=False, handlelength=3)
    with mpl.rc_context({"svg.hashsalt": "admm"}):  # equal scores give equal bytes
        figure.savefig(path.with_suffix(".svg"), metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scores", type=Path, nargs="+")
    for path in parser.parse_args().scores:
        draw(path)


if __name__ == "__main__":
    main()
