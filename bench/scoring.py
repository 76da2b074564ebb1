"""What the benchmarks share: one thread for every peer, isolated runs, and the summary."""

from __future__ import annotations

import argparse
import csv
import fnmatch
import json
import math
import multiprocessing
import os
import resource
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

# Set before numpy loads, so import this module first.
for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[_pool] = "1"
for _handicap in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_handicap, None)

import numpy as np  # noqa: E402

PRODUCT = "admm"
VERDICTS = {"optimal": 0, "infeasible": 3, "unbounded": 4}  # with their exit statuses
OVERHEAD = 0.5  # seconds allowed for starting the process and printing the answer
MEMORY_CAP = 8 << 30
OVERALL_SHIFT = 0.01  # seconds, as in other solver benchmarks: it keeps tiny problems from deciding the mean
BOTH_SHIFT = 0.001  # seconds; smaller, since no time limit enters that mean

Reference = dict[str, str]


@dataclass
class Answer:
    status: str  # one of VERDICTS, or any other word for "no answer"
    seconds: float
    iterations: int = 0
    x: np.ndarray | None = None
    y: np.ndarray | None = None  # rows, then variables; only the product fills it
    objective: float = math.nan


@dataclass
class Score:
    outcome: str  # solved, wrong or unsolved
    seconds: float
    iterations: int = 0
    note: str = ""


Scores = dict[str, dict[str, Score]]  # by solver, then by problem


def common_options(description: str, peers: list[str]) -> argparse.ArgumentParser:
    def peer_list(text: str) -> list[str]:
        names = [name for name in text.split(",") if name]
        if unknown := [name for name in names if name not in peers]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(peers)}")
        return names

    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path, help="holds the problems and reference.csv")
    parser.add_argument("--admm", help="the product's binary; leave out to run the peers alone")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--threads", type=int, default=1, help="for the product")
    parser.add_argument("--serial", action="store_true", help="add the product on one thread as a peer")
    parser.add_argument("--peers", type=peer_list, default=[], help=f"comma-separated, of {', '.join(peers)}")
    parser.add_argument("--tol", type=float, default=1e-6)
    parser.add_argument("--limit", type=float, default=10, help="seconds for one problem")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--only", default="*", help="comma-separated name patterns")
    parser.add_argument("--out", type=Path, help="write every score and the summary as JSON")
    return parser


def cap_memory() -> None:
    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def matching(names: list[str], patterns: str) -> list[str]:
    """The names that match one of the comma-separated patterns."""
    chosen = [name for name in names if any(fnmatch.fnmatch(name, pattern) for pattern in patterns.split(","))]
    if not chosen:
        raise SystemExit(f"no problem matches {patterns}")
    return chosen


def references(args: argparse.Namespace) -> list[Reference]:
    path = args.directory / "reference.csv"
    if not path.exists():
        raise SystemExit(f"{path} is absent")
    with path.open(newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    return [rows[name] for name in matching(list(rows), args.only)]


def _run_product(args: argparse.Namespace, path: Path, threads: int) -> Answer:
    flags = ["--tol", str(args.tol), "--time-limit", f"{args.limit:g}s", "--threads", str(threads)]
    command = [args.admm, "solve", str(path), "--json", "--method", args.method, *flags]
    start = perf_counter()
    done = subprocess.run(command, capture_output=True, timeout=2 * args.limit + 10)
    wall = perf_counter() - start
    if not done.stdout:
        raise RuntimeError(done.stderr.decode().strip()[-100:])
    out = json.loads(done.stdout)
    if done.returncode != VERDICTS.get(out["status"], 5):
        raise RuntimeError(f"exit status {done.returncode} with {out['status']}")
    x, y = (np.array(v, float) for v in (out.get("x") or [], [*(out.get("y") or []), *(out.get("z") or [])]))
    seconds = max(out["seconds"]["setup"] + out["seconds"]["solve"], wall - out["seconds"]["read"] - OVERHEAD)
    objective = out.get("objective")
    return Answer(out["status"], seconds, out["iterations"], x, y, math.nan if objective is None else objective)


def product_runs(args: argparse.Namespace, path: Path) -> dict[str, Callable[[], Answer]]:
    threads = {PRODUCT: args.threads} | ({"one thread": 1} if args.serial else {})
    return {name: partial(_run_product, args, path, count) for name, count in threads.items() if args.admm}


def _measure(run: Callable[[], Answer], fault: Callable[[Answer], str], args: argparse.Namespace) -> Score:
    answer = run()
    if answer.status not in VERDICTS or answer.seconds > args.limit:
        return Score(
            "unsolved", answer.seconds, answer.iterations, "too late" if answer.status in VERDICTS else answer.status
        )
    try:
        note = fault(answer)
    except (TypeError, ValueError) as error:
        note = f"malformed answer: {error}"
    if note:
        return Score("wrong", answer.seconds, answer.iterations, note)
    again = [run().seconds for _ in range(args.repeat - 1 if answer.seconds < 1 else 0)]
    return Score("solved", min([answer.seconds, *again]), answer.iterations)


def score(run: Callable[[], Answer], fault: Callable[[Answer], str], args: argparse.Namespace) -> Score:
    """Measures in a child, so that a solver that hangs, crashes or hogs memory costs one problem."""
    ours, theirs = multiprocessing.Pipe()

    def child() -> None:
        try:
            theirs.send(_measure(run, fault, args))
        except Exception as error:
            theirs.send(Score("unsolved", args.limit, note=f"{type(error).__name__}: {error}"))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(2 * args.limit + 15) else Score("unsolved", args.limit, note="hung")
    except EOFError:
        return Score("unsolved", args.limit, note="crashed")
    finally:
        process.kill()
        process.join()


def _fastest_peer(scores: Scores) -> dict[str, Score]:
    """The quickest right answer of any peer, for each problem that the product solves too."""
    fastest = {}
    for name, ours in scores.get(PRODUCT, {}).items():
        theirs = [by_name[name] for solver, by_name in scores.items() if solver != PRODUCT and name in by_name]
        solved = [found for found in theirs if found.outcome == "solved"]
        if solved and ours.outcome == "solved":
            fastest[name] = min(solved, key=lambda found: found.seconds)
    return fastest


def print_row(name: str, scores: Scores) -> None:
    cells = []
    for solver, by_name in scores.items():
        found = by_name[name]
        fault = "" if found.outcome == "solved" else f" {found.outcome.upper()} ({found.note})"
        cells.append(f"{solver} {1000 * found.seconds:9.2f} ms {found.iterations:6d} it{fault}")
    if fastest := _fastest_peer(scores).get(name):
        cells.append(f"{fastest.seconds / scores[PRODUCT][name].seconds:.2f}x")
    print(f"{name:12} " + " | ".join(cells), flush=True)


def _shifted_mean(seconds: list[float], shift: float) -> float:
    return float(np.exp(np.mean(np.log(np.array(seconds) + shift))) - shift)


def _summarize(by_name: dict[str, Score], limit: float) -> dict[str, Any]:
    outcomes = [found.outcome for found in by_name.values()]
    charged = [found.seconds if found.outcome == "solved" else limit for found in by_name.values()]
    counts = {"problems": len(outcomes), "solved": outcomes.count("solved"), "wrong": outcomes.count("wrong")}
    return counts | {"mean": _shifted_mean(charged, OVERALL_SHIFT)}


def _where_both_solve(theirs: dict[str, Score], ours: dict[str, Score]) -> float | None:
    names = [name for name in theirs if theirs[name].outcome == ours[name].outcome == "solved"]
    if not names:
        return None
    slow, fast = (_shifted_mean([side[name].seconds for name in names], BOTH_SHIFT) for side in (theirs, ours))
    return slow / fast


def _against_fastest(scores: Scores, rows: list[Reference]) -> dict[str, dict[str, Any]]:
    """The lead over each problem's fastest peer, for each family that reference.csv names, and for all problems."""
    families: dict[str, list[str]] = {}
    for row in rows:
        if family := row.get("family"):
            families.setdefault(family, []).append(row["name"])
    families["all"] = [row["name"] for row in rows]
    fastest, leads = _fastest_peer(scores), {}
    for family, names in families.items():
        theirs = {name: fastest[name] for name in names if name in fastest}
        both = _where_both_solve(theirs, scores[PRODUCT])
        leads[family] = {"problems": len(names), "compared": len(theirs), "both": both}
    return leads


def _lead(both: float | None) -> str:
    return "no problem that both solve" if both is None else f"{both:.2f}x where both solve"


def report(scores: Scores, args: argparse.Namespace) -> None:
    """Prints ratios of shifted geometric means.

    `overall` charges the time limit for each unsolved problem. `where both solve` omits those, so it shows speed alone.
    """
    summary = {solver: _summarize(by_name, args.limit) for solver, by_name in scores.items()}
    for solver, row in summary.items():
        line = f"{solver:16} solved {row['solved']}/{row['problems']}, wrong {row['wrong']}"
        line += f", mean {1000 * row['mean']:.1f} ms"
        if PRODUCT in scores and solver != PRODUCT:
            row["overall"] = row["mean"] / summary[PRODUCT]["mean"]
            row["both"] = _where_both_solve(scores[solver], scores[PRODUCT])
            line += f"; admm is {row['overall']:.2f}x as fast overall, {_lead(row['both'])}"
        print(line)
    fastest = _against_fastest(scores, references(args)) if PRODUCT in scores and len(scores) > 2 else {}
    for family, row in fastest.items():
        print(f"{family:16} against the fastest peer, on {row['compared']}/{row['problems']}: {_lead(row['both'])}")
    if args.out:
        settings = {name: getattr(args, name) for name in ("method", "threads", "tol", "limit", "repeat", "only")}
        kept = {"settings": settings, "summary": summary, "fastest": fastest, "scores": scores}
        args.out.write_text(json.dumps(kept, default=asdict, indent=1))
