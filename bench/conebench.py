"""Runs `admm solve`, SCS and Clarabel side by side on a directory of CBF or SDPA files.

    conebench.py DATA/cblib --admm ./admm --peers scs,clarabel

A problem counts as solved when the status matches reference.csv and the objective is within 100 tol
of it, or within one unit of its last printed digit. The product's objective and feasibility are
recomputed from its x. Time is as in qpbench.py.
"""

from __future__ import annotations

import scoring  # isort: skip

from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path

import clarabel
import conefile
import peers
import scipy.sparse as sp
from conefile import ConeProgram
from scoring import Answer, Reference, Scores


def with_objective(program: ConeProgram, answer: Answer) -> Answer:
    return replace(answer, objective=float(program.sense * program.c @ answer.x + program.constant))


def run_scs(path: Path, tol: float, limit: float) -> Answer:
    program = conefile.read(path, by_columns=True)
    cones = program.cones | {"z": sum(program.cones["z"]), "l": sum(program.cones["l"]), "ep": len(program.cones["ep"])}
    return with_objective(program, peers.call_scs({"A": program.A, "b": program.b, "c": program.c}, cones, tol, limit))


def run_clarabel(path: Path, tol: float, limit: float) -> Answer:
    program = conefile.read(path, by_columns=False)
    make = {
        "z": clarabel.ZeroConeT,
        "l": clarabel.NonnegativeConeT,
        "q": clarabel.SecondOrderConeT,
        "s": clarabel.PSDTriangleConeT,
        "ep": lambda _: clarabel.ExponentialConeT(),
        "p": clarabel.PowerConeT,
    }
    cones = [make[name](parameter) for name, parameters in program.cones.items() for parameter in parameters]
    flat = sp.csc_matrix((len(program.c), len(program.c)))
    return with_objective(program, peers.call_clarabel(flat, program.c, program.A, program.b, cones, tol, limit))


PEERS = {"scs": run_scs, "clarabel": run_clarabel}


def contradiction(reference: Reference, tol: float, answer: Answer) -> str:
    if answer.status != reference["status"]:
        return f"says {answer.status}"
    if answer.status != "optimal":
        return ""
    best = float(reference["objective"])
    last_digit = (
        10.0 ** int(Decimal(reference["objective"]).as_tuple().exponent) if "e" in reference["objective"] else 0
    )
    objective_error = abs(answer.objective - best)
    return (
        ""
        if objective_error <= max(100 * tol * (1 + abs(best)), last_digit)
        else f"objective off by {objective_error / (1 + abs(best)):.0e}"
    )


def broken_promise(path: Path, reference: Reference, tol: float, answer: Answer) -> str:
    if (fault := contradiction(reference, tol, answer)) or answer.status != "optimal":
        return fault
    program = conefile.read(path, by_columns=False)
    x = answer.x * program.packing
    if not conefile.is_feasible(program, x, 10 * tol):
        return "violates constraints"
    return contradiction(reference, tol, with_objective(program, replace(answer, x=x)))


def main() -> None:
    args = scoring.common_options(__doc__, list(PEERS)).parse_args()
    scoring.cap_memory()
    clarabel.force_load_blas_lapack()  # or its first semidefinite cone in each child pays for the import
    scores: Scores = {}
    for reference in scoring.references(args):
        name, path = reference["name"], args.directory / reference["file"]
        runs = scoring.product_runs(args, path)
        runs |= {peer: partial(PEERS[peer], path, args.tol, args.limit) for peer in args.peers}
        for solver, run in runs.items():
            check = partial(broken_promise, path) if solver not in PEERS else contradiction
            scores.setdefault(solver, {})[name] = scoring.score(run, partial(check, reference, args.tol), args)
        scoring.print_row(name, scores)
    scoring.report(scores, args)


if __name__ == "__main__":
    main()
